package phase2

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"kgen/internal/diag"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/secret"
)

// collisionError is kustomize's refusal of two resources with one id.
type collisionError struct{ error }

func (e *collisionError) Unwrap() error { return e.error }

// rename is a patch that changed a resource's id, which may be why two collide later.
type rename struct {
	pos      diag.Pos
	from, to layer.ID
}

// transformerFields says which field of a kustomization configures each builtin transformer.
var transformerFields = map[string][]string{
	"NamespaceTransformer":    {"namespace"},
	"PrefixTransformer":       {"namePrefix"},
	"SuffixTransformer":       {"nameSuffix"},
	"LabelTransformer":        {"labels", "commonLabels"},
	"AnnotationsTransformer":  {"commonAnnotations"},
	"ReplicaCountTransformer": {"replicas"},
	"ImageTagTransformer":     {"images"},
	"ReplacementTransformer":  {"replacements"},
}

// causeFields points at the field that other errors of kustomize's are about.
var causeFields = []struct{ cause, field string }{
	{"var ", "vars"}, {"fieldSpec", "configurations"}, {"fieldSpec", "crds"}, {"sortOptions", "sortOptions"},
	{"OpenAPI", "openapi"}, {"invalid schema", "openapi"}, {"validator", "validators"},
	{"plugin", "transformers"}, {"function", "transformers"},
	{"ConfigMap", "configMapGenerator"}, {"Secret", "secretGenerator"},
	{"KV pairs", "secretGenerator"}, {"KV pairs", "configMapGenerator"}, {"configmap", "configMapGenerator"},
}

// notFound matches the errors of builtin transformers that found no resource.
var notFound = regexp.MustCompile(`nothing selected by|does not match a config with|no matches for`)

// explain gives an error of kustomize's a position, and takes the secrets out of it.
func (l *lowering) explain(failure kust.Failure) error {
	v := l.root
	for candidate := range l.root.All() {
		if candidate.Layer.Dir == failure.Dir {
			v = candidate
			break
		}
	}
	if failure.Transformer == "" {
		if broken := v.Layer.BrokenFiles(); len(broken) > 0 {
			return errors.Join(broken...)
		}
	}
	for _, r := range failure.Resources { // a transformer plugin may have added Secrets
		l.secrets.AddResource(&r.RNode)
	}
	cause := l.scrub(failure.Cause)
	problem := diag.Errorf(blame(v, failure), "%s", cause).WithHint("kustomize refuses this; correct the kustomization or the resource that it names")
	switch {
	case strings.Contains(cause, "already registered id"):
		for _, r := range l.renames {
			if strings.Contains(cause, r.to.Kind+".") && strings.Contains(cause, r.to.Name) {
				problem.Pos = r.pos
				problem = problem.WithNote("this patch turns %s into %s", r.from, r.to)
			}
		}
		return &collisionError{v.Locate(problem.WithHint("two resources end up with one id; check the patches and transformers that rename them"))}
	case l.incomplete[l.root] && l.dropVar(failure.Cause, problem):
		return errVarDropped
	case failure.Transformer != "" && notFound.MatchString(cause):
		l.report(v, l.missed(v, problem.WithHint("correct the name; the resource must be in or below this layer")))
		return nil
	}
	return v.Locate(problem)
}

func blame(v *resolved.Visit, failure kust.Failure) diag.Pos {
	fields := slices.Clone(transformerFields[failure.Transformer])
	for _, known := range causeFields {
		if failure.Transformer == "" && strings.Contains(failure.Cause, known.cause) {
			fields = append(fields, known.field)
		}
	}
	for _, field := range fields {
		if node, pos := v.Layer.File.Node(field); node != nil {
			return pos
		}
	}
	for _, c := range v.Configs[layer.Transformer] {
		if c.Kind == failure.Transformer || strings.Contains(failure.Cause, c.Kind) {
			return c.Pos
		}
	}
	return v.Layer.File.Pos()
}

// scrub makes text from kustomize or Helm safe to show.
func (b *build) scrub(text string) string { return b.Mask(secret.WithoutDumps(text)) }
