package kust

import (
	"sigs.k8s.io/kustomize/api/filters/replacement"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Copier writes one value with kustomize's replacement filter, into documents that its caller selects.
type Copier struct {
	holder  *yaml.RNode
	options *types.FieldOptions
}

// holderKind is that of the document in which the filter finds the value.
const holderKind = "kgen-source"

// NewCopier takes a source's field and its options, which may be nil. It fails if they do not fit.
// As in kustomize, a whole field is read anew for each target, and a part of one is cut out once.
func NewCopier(field *yaml.RNode, options *types.FieldOptions) (Copier, error) {
	if options != nil && options.Delimiter != "" {
		field = field.Copy()
	}
	holder := yaml.NewMapRNode(&map[string]string{"kind": holderKind})
	holder.YNode().Content = append(holder.Content(), yaml.NewStringRNode("value").YNode(), field.YNode())
	c := Copier{holder, options}
	return c, c.filter([]*types.TargetSelector{})
}

// Into writes the value into a target's fields of a document, whatever the target selects.
func (c Copier) Into(document *yaml.RNode, target *types.TargetSelector) error {
	allButTheHolder := &types.TargetSelector{
		Select:     &types.Selector{},
		Reject:     []*types.Selector{{ResId: resid.ResId{Gvk: resid.Gvk{Kind: holderKind}}}},
		FieldPaths: target.FieldPaths,
		Options:    target.Options,
	}
	return c.filter([]*types.TargetSelector{allButTheHolder}, document)
}

func (c Copier) filter(targets []*types.TargetSelector, documents ...*yaml.RNode) error {
	source := &types.SourceSelector{ResId: resid.ResId{Gvk: resid.Gvk{Kind: holderKind}}, FieldPath: "value", Options: c.options}
	filter := replacement.Filter{Replacements: []types.Replacement{{Source: source, Targets: targets}}}
	_, err := filter.Filter(append([]*yaml.RNode{c.holder}, documents...))
	return err
}
