package merge

import (
	"slices"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// lent is the column of a value that is only there for the length of a merge.
const lent = -1

// strategic is kyaml's strategic merge, without two quirks that lose what the patch says. kyaml
// drops a port when only one side spells out its protocol, and a number that replaces a quoted
// string inherits the quotes.
func strategic(r, patch *resource.Resource) error {
	if openapi.SchemaForResourceType(yaml.TypeMeta{APIVersion: r.GetApiVersion(), Kind: r.GetKind()}) != nil {
		spelt := map[string]bool{}
		for _, side := range []*resource.Resource{r, patch} {
			eachPort(side.YNode(), func(port *yaml.RNode) {
				number := yaml.GetValue(valueOf(port, "port")) + yaml.GetValue(valueOf(port, "containerPort"))
				if protocol := valueOf(port, "protocol"); protocol != nil {
					spelt[number] = spelt[number] || yaml.GetValue(protocol) == "TCP"
					return
				}
				tcp := yaml.NewStringRNode("TCP").YNode()
				if side == r || !spelt[number] {
					tcp.Column = lent
				}
				port.YNode().Content = append(port.Content(), yaml.NewStringRNode("protocol").YNode(), tcp)
			})
		}
	}
	if err := r.ApplySmPatch(patch); err != nil || r.IsNilOrEmpty() {
		return err
	}
	eachPort(r.YNode(), func(port *yaml.RNode) {
		if protocol := valueOf(port, "protocol"); protocol != nil && protocol.YNode().Column == lent {
			removeKey(port, "protocol")
		}
	})
	unquoteNonStrings(r.YNode())
	return nil
}

func valueOf(node *yaml.RNode, key string) *yaml.RNode {
	if field := node.Field(key); field != nil {
		return field.Value
	}
	return nil
}

// eachPort visits the items of every list named ports.
func eachPort(node *yaml.Node, visit func(*yaml.RNode)) {
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 0 || node.Content[i-1].Value != "ports" || child.Kind != yaml.SequenceNode {
			eachPort(child, visit)
			continue
		}
		for _, item := range child.Content {
			if port := yaml.NewRNode(item); valueOf(port, "port") != nil || valueOf(port, "containerPort") != nil {
				visit(port)
			}
		}
	}
}

func unquoteNonStrings(node *yaml.Node) {
	if slices.Contains([]string{yaml.NodeTagInt, yaml.NodeTagFloat, yaml.NodeTagBool}, node.Tag) {
		node.Style &^= yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle | yaml.LiteralStyle | yaml.FoldedStyle
	}
	for _, child := range node.Content {
		unquoteNonStrings(child)
	}
}
