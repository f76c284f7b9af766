package assemble

import (
	"strings"

	"kgen/internal/yamlnode"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// mentions is what a path leads to in a resource.
type mentions struct {
	reached           bool
	names, namespaces []string
	// odd is set if it met something that the filter refuses or changes, whatever the names are.
	odd bool
}

func (m *mentions) search(node *yaml.Node, steps []string) {
	m.reached = m.reached || len(steps) == 0
	switch {
	case node.Tag == yaml.NodeTagNull:
	case len(steps) == 0 && node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			m.add(item)
		}
	case len(steps) == 0:
		m.add(node)
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			m.search(item, steps)
		}
	case node.Kind != yaml.MappingNode || !isPlainStep(steps[0]):
		m.odd = true
	default:
		name, isList := strings.CutSuffix(steps[0], "[]")
		if inner := yamlnode.Child(node, name); inner != nil {
			m.odd = m.odd || isList && inner.Tag == yaml.NodeTagNull
			m.search(inner, steps[1:])
		}
	}
}

// isPlainStep leaves out what kyaml takes for more than a key.
func isPlainStep(step string) bool {
	step = strings.TrimSuffix(step, "[]")
	return step != "" && step == strings.TrimSpace(step) && !strings.ContainsAny(step[:1], "[*-0123456789")
}

func (m *mentions) add(node *yaml.Node) {
	name := node
	if node.Kind == yaml.MappingNode {
		name = yamlnode.Child(node, "name")
		if namespace := yamlnode.Child(node, "namespace"); namespace != nil {
			m.namespaces = append(m.namespaces, namespace.Value)
		}
	}
	if name == nil || name.Kind != yaml.ScalarNode || name != node && name.Tag == yaml.NodeTagNull {
		m.odd = true
	} else {
		m.names = append(m.names, name.Value)
	}
}
