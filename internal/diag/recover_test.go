package diag

import (
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

func TestRecoverTellsWhosePanicItIs(t *testing.T) {
	for name, test := range map[string]struct {
		work func()
		want string
	}{
		"kyaml's":         {func() { yaml.MustParse("hunter2: [") }, "kustomize cannot process"},
		"kgen's":          {func() { panic("hunter2") }, "a bug of its own"},
		"in Go's library": {func() { _ = strings.Repeat("hunter2", -len(t.Name())) }, "a bug of its own"},
	} {
		err := func() (err error) {
			defer Recover(Pos{File: "f"}, &err)
			test.work()
			return nil
		}()
		stack := Stack(At(Pos{}, err))
		if !strings.Contains(err.Error(), test.want) || !strings.Contains(stack, "recover_test.go") || strings.Contains(err.Error()+stack, "hunter2") {
			t.Errorf("%s: %v\n%s", name, err, stack)
		}
	}
}
