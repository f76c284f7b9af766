package assemble

import (
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/utils"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/sops"
	"kgen/phase2/internal/resset"
)

// A keyless build's placeholders have no parts and are no numbers. These functions keep a
// replacement that works on the real values from failing on them.

func isPlaceholder(field *yaml.RNode) bool {
	return field != nil && sops.IsPlaceholder(field.YNode().Value)
}

// copyingWhole lets a placeholder stand for whichever part of its value a replacement cuts out.
func copyingWhole(r types.Replacement) types.Replacement {
	source := *r.Source
	source.Options, r.Source = nil, &source
	return r
}

// keepPlaceholdersText is for those that were copied into a number or a boolean.
func keepPlaceholdersText(node *yaml.Node) {
	if sops.IsPlaceholder(node.Value) {
		node.Tag = yaml.NodeTagString
	}
	for _, child := range node.Content {
		keepPlaceholdersText(child)
	}
}

// aimsIntoPlaceholder reports whether a target's path goes on into an encrypted file.
func aimsIntoPlaceholder(r types.Replacement, items []*resset.Item) bool {
	for _, target := range r.Targets {
		for _, path := range target.FieldPaths {
			steps := utils.SmarterPathSplitter(path, ".")
			for depth := 1; depth < len(steps); depth++ {
				if slices.ContainsFunc(items, func(item *resset.Item) bool {
					field, _ := item.Pipe(yaml.Lookup(steps[:depth]...))
					return isPlaceholder(field)
				}) {
					return true
				}
			}
		}
	}
	return false
}
