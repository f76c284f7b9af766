package layer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/utils"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	k8syaml "sigs.k8s.io/yaml"

	"kgen/internal/diag"
	"kgen/internal/files"
)

// Replacement copies one value into some fields.
type Replacement struct {
	types.Replacement
	Pos diag.Pos
}

// ReadReplacements returns what one item of a list of replacements holds, or names by its path.
func ReadReplacements(field types.ReplacementField, pos diag.Pos, load func(path string) (files.Text, error)) ([]Replacement, error) {
	if field.Path == "" {
		return withDefaults([]Replacement{{field.Replacement, pos}})
	}
	if field.Source != nil || len(field.Targets) > 0 {
		return nil, diag.Errorf(pos, "a replacement cannot have both a path and a source or targets").WithHint("make it two entries")
	}
	text, err := load(field.Path)
	if err != nil {
		return nil, diag.At(pos, err)
	}
	content, err := k8syaml.YAMLToJSON(text.Bytes)
	if err != nil {
		return nil, text.Explain(err)
	}
	written := make([]types.Replacement, 1)
	switch content[0] {
	case '[':
		err = k8syaml.Unmarshal(text.Bytes, &written)
	case '{':
		err = k8syaml.Unmarshal(text.Bytes, &written[0])
	default:
		err = errors.ErrUnsupported
	}
	if err != nil {
		return nil, diag.Errorf(text.Start, "this is neither a replacement nor a list of them").WithHint("give each a source and a list of targets")
	}
	var lines yaml.Node
	_ = yaml.Unmarshal(text.Bytes, &lines) // then only the lines are lost
	replacements := make([]Replacement, len(written))
	for i, r := range written {
		_, line := files.Child(&lines, i)
		replacements[i] = Replacement{r, text.At(line)}
	}
	return withDefaults(replacements)
}

// withDefaults fills in what kustomize's filter otherwise would, while other builds read it.
func withDefaults(replacements []Replacement) ([]Replacement, error) {
	var problems []error
	for i := range replacements {
		r := &replacements[i]
		if err := r.check(); err != nil {
			problems = append(problems, err)
			continue
		}
		if r.Source != nil && r.Source.FieldPath == "" {
			source := *r.Source
			source.FieldPath = types.DefaultReplacementFieldPath
			r.Source = &source
		}
		r.Targets = slices.Clone(r.Targets)
		for j, written := range r.Targets {
			target := *written
			if len(target.FieldPaths) == 0 {
				target.FieldPaths = []string{types.DefaultReplacementFieldPath}
			}
			r.Targets[j] = &target
		}
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return replacements, nil
}

func (r Replacement) check() error {
	switch {
	case r.Source == nil && r.SourceValue == nil || r.Targets == nil:
		return diag.Errorf(r.Pos, "a replacement must specify a source and at least one target").WithHint("add what is missing")
	case r.Source != nil && r.SourceValue != nil:
		return diag.Errorf(r.Pos, "a replacement cannot have both source and sourceValue").WithHint("remove one")
	}
	for _, target := range r.Targets {
		if target == nil || target.Select == nil || slices.Contains(target.Reject, nil) {
			return diag.Errorf(r.Pos, "a replacement's target has no select, or an empty reject").WithHint("give it a selector, such as {kind: Deployment}")
		}
		if _, err := types.NewTargetSelectorRegex(target); err != nil {
			return diag.Errorf(r.Pos, "invalid target: %v", err).WithHint("kind, name and namespace are regular expressions")
		}
	}
	return nil
}

// SourceName spells the source's selector for messages.
func (r Replacement) SourceName() string {
	source := r.Source.ResId
	if source.Name == "" {
		return "a " + cmp.Or(source.Kind, "resource")
	}
	return ID{Kind: cmp.Or(source.Kind, "resource"), Name: source.Name, Namespace: source.Namespace}.String()
}

// SourceField returns the field that the replacement copies from its source, or nil.
func (r Replacement) SourceField(source *resource.Resource) *yaml.RNode {
	if source == nil {
		return nil
	}
	field, err := source.Pipe(yaml.Lookup(utils.SmarterPathSplitter(r.Source.FieldPath, ".")...))
	if err != nil || field.IsNilOrEmpty() {
		return nil
	}
	return field
}

// TextOf spells a field so that equal values, and only those, give equal text. Nil gives "".
func TextOf(field *yaml.RNode) string {
	if field == nil {
		return ""
	}
	var decoded any = field.YNode().Value
	if field.YNode().Kind != yaml.ScalarNode {
		_ = field.YNode().Decode(&decoded) // what cannot be decoded cannot be printed either
	}
	return fmt.Sprintf("%q", decoded)
}
