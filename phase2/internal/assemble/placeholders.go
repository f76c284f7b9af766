package assemble

import (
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
func aimsIntoPlaceholder(target *types.TargetSelector, item *resset.Item) bool {
	for _, path := range target.FieldPaths {
		steps := utils.SmarterPathSplitter(path, ".")
		for depth := 1; depth < len(steps); depth++ {
			if field, _ := item.Pipe(yaml.Lookup(steps[:depth]...)); isPlaceholder(field) {
				return true
			}
		}
	}
	return false
}
