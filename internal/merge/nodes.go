package merge

import (
	"iter"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// pairs yields the keys and values of a map, and nothing for any other node.
func pairs(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, item *yaml.Node) bool) {
		for i := 0; node != nil && node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
			if !yield(node.Content[i], node.Content[i+1]) {
				return
			}
		}
	}
}

func keysOf(node *yaml.Node) (keys []string) {
	for key := range pairs(node) {
		keys = append(keys, key.Value)
	}
	return keys
}

func child(node *yaml.Node, name string) *yaml.Node {
	for key, item := range pairs(node) {
		if key.Value == name {
			return item
		}
	}
	return nil
}

func textOf(node *yaml.Node, name string) string {
	if item := child(node, name); item != nil {
		return item.Value
	}
	return ""
}

// setChild gives a map's key a value in its place, or removes the key if item is nil.
func setChild(node, key, item *yaml.Node) {
	if item == nil {
		keepKeys(node, func(other string) bool { return other != key.Value })
		return
	}
	for i := 0; i < len(node.Content); i += 2 {
		if node.Content[i].Value == key.Value {
			node.Content[i+1] = item
			return
		}
	}
	node.Content = append(node.Content, key, item)
}

func keepKeys(node *yaml.Node, keep func(key string) bool) {
	var kept []*yaml.Node
	for key, item := range pairs(node) {
		if keep(key.Value) {
			kept = append(kept, key, item)
		}
	}
	node.Content = kept
}

func hasScalar(list *yaml.Node, text string) bool {
	return slices.ContainsFunc(list.Content, func(item *yaml.Node) bool { return item.Kind == yaml.ScalarNode && item.Value == text })
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Tag == yaml.NodeTagNull
}

func sameNode(a, b *yaml.Node) bool {
	if a.Kind != b.Kind || a.Value != b.Value || len(a.Content) != len(b.Content) {
		return false
	}
	if a.Kind != yaml.MappingNode {
		return slices.EqualFunc(a.Content, b.Content, sameNode)
	}
	for key, item := range pairs(a) {
		if other := child(b, key.Value); other == nil || !sameNode(item, other) {
			return false
		}
	}
	return true
}

func kindName(node *yaml.Node) string {
	switch node.Kind {
	case yaml.MappingNode:
		return "a map"
	case yaml.SequenceNode:
		return "a list"
	default:
		return "a single value"
	}
}
