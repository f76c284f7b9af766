package diag

// Recover, when deferred, turns a panic into *err. kustomize and kyaml panic on some ordinary
// mistakes. The panic's value is left out, because it may quote a resource.
func Recover(pos Pos, err *error) {
	if recover() != nil {
		*err = Errorf(pos, "kustomize cannot process this input").
			WithHint("check that metadata, labels and annotations are maps of strings")
	}
}
