package phase2

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/secret"
)

// collisionError is kustomize's refusal of two resources with one id.
type collisionError struct{ error }

func (e *collisionError) Unwrap() error { return e.error }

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
	{"var ", "vars"}, {"merging config", "configurations"}, {"CRDs", "crds"}, {"sortOptions", "sortOptions"},
	{"OpenAPI", "openapi"}, {"invalid schema", "openapi"}, {"validator", "validators"},
	{"plugin", "transformers"}, {"function", "transformers"},
	{"ConfigMap", "configMapGenerator"}, {"Secret", "secretGenerator"},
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
	cause := l.scrub(failure.Cause)
	problem := diag.Errorf(blame(v, failure), "%s", cause).WithHint("kustomize refuses this; correct the kustomization or the resource that it names")
	switch {
	case strings.Contains(cause, "already registered id"):
		return &collisionError{v.Locate(problem.WithHint("two resources end up with one id; check the patches and transformers that rename them"))}
	case failure.Transformer != "" && notFound.MatchString(cause):
		return l.missed(v, problem.WithHint("correct the name; the resource must be in or below this layer"))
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
		if c.Kind == failure.Transformer {
			return c.Pos
		}
	}
	return v.Layer.File.Pos()
}

// scrub makes text from kustomize or Helm safe to show.
func (b *build) scrub(text string) string {
	b.learnWrittenSecrets()
	return b.Mask(secret.WithoutDumps(text))
}

// learnWrittenSecrets records the Secret values that stand in the tree itself. That takes parsing
// every file again, so it waits until there is an error to mask.
func (b *build) learnWrittenSecrets() {
	b.learnt.Do(func() {
		for _, doc := range (layer.Entry{Layer: b.root.Layer}).Documents() {
			b.secrets.AddResource(doc.Node)
		}
		for l := range b.root.Layer.Below() {
			b.learnPatches(l)
			for _, g := range l.File.Plain.SecretGenerator {
				lines := slices.Clone(g.LiteralSources)
				for _, path := range g.EnvSources {
					content, _ := l.Disk.ReadFile(l.Join(path))
					lines = append(lines, strings.Split(string(content), "\n")...)
				}
				for _, line := range lines {
					b.secrets.Add(strings.Trim(line[strings.Index(line, "=")+1:], "\"'\r"))
				}
				for _, path := range g.FileSources {
					content, _ := l.Disk.ReadFile(l.Join(path[strings.Index(path, "=")+1:]))
					b.secrets.Add(string(content))
				}
			}
		}
	})
}

func (b *build) learnPatches(l *layer.Layer) {
	for _, p := range l.Patches {
		for _, doc := range p.Docs {
			b.secrets.AddResource(doc.Node)
		}
		for _, op := range p.Ops {
			var value yaml.Node
			isData := strings.HasPrefix(op.Path, "/stringData") || strings.HasPrefix(op.Path, "/data") && p.Target.Kind == "Secret"
			if isData && json.Valid(op.Value) && yaml.Unmarshal(op.Value, &value) == nil {
				secret.EachValue(&value, b.secrets.Add)
			}
		}
	}
}
