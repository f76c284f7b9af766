package assemble

import (
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/phase2/internal/resset"
)

// Unprintable words the error for a resource that is not JSON data, without its values.
func Unprintable(item *resset.Item) error {
	if item.Doc.Node != nil {
		if key, why := badKey(item.Doc.Node.YNode()); key != nil {
			return diag.Errorf(item.Doc.Text.At(key.Line), "%s cannot be printed: the key %q %s", item.ID(), key.Value, why).
				WithHint("keys must be unique strings; put a number in quotes")
		}
	}
	return diag.Errorf(item.Pos, "%s cannot be printed: it is not valid JSON data", item.ID()).
		WithHint("look in what generates or changes it for a duplicate key, .nan, or a replacement that puts text in a number")
}

// badKey finds a key that YAML allows and JSON does not.
func badKey(node *yaml.Node) (key *yaml.Node, why string) {
	seen := map[string]bool{}
	for i, child := range node.Content {
		switch isKey := node.Kind == yaml.MappingNode && i%2 == 0; {
		case isKey && seen[child.Value]:
			return child, "appears twice"
		case isKey && child.ShortTag() != yaml.NodeTagString:
			return child, "is not a string"
		case isKey:
			seen[child.Value] = true
		default:
			if key, why = badKey(child); key != nil {
				return key, why
			}
		}
	}
	return nil, ""
}
