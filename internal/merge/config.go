package merge

import (
	"errors"
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/schema"
	"kgen/internal/value"
	"kgen/internal/yamlnode"
)

// Config merges a change over a config, and keeps who wrote each scalar. Maps merge, null removes,
// and a list is replaced unless shape has its keys. It returns nil if the change deletes the whole.
func Config(lower, upper value.Map, shape schema.Shape) (value.Map, error) {
	return mergeValues(strategic{inConfig: true}, lower, upper, shape)
}

// HelmValues is Config for a chart's values. A null that finds nothing to remove stays, since
// Helm takes it as the removal of the chart's default.
func HelmValues(lower, upper value.Map, shape schema.Shape) (value.Map, error) {
	return mergeValues(strategic{inConfig: true, keepsUnusedNulls: true}, lower, upper, shape)
}

func mergeValues(s strategic, lower, upper value.Map, shape schema.Shape) (value.Map, error) {
	scalars := scalarsOfNodes{}
	merged, err := s.node(nil, scalars.node(lower), scalars.node(upper), shape)
	if refused, ok := errors.AsType[*refusal](err); ok {
		return nil, diag.Errorf(value.Pos(scalars.value(refused.node)), "%s", refused.cause).WithHint("%s", refused.hint)
	}
	if err != nil || merged == nil {
		return nil, err
	}
	return scalars.value(merged).(value.Map), nil
}

// scalarsOfNodes takes values to YAML nodes and back, with all that is known of each scalar.
type scalarsOfNodes map[*yaml.Node]value.Scalar

func (scalars scalarsOfNodes) node(v value.Value) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch v := v.(type) {
	case value.Map:
		node.Kind = yaml.MappingNode
		for _, key := range slices.Sorted(maps.Keys(v)) {
			node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, scalars.node(v[key]))
		}
	case value.List:
		node.Kind = yaml.SequenceNode
		for _, item := range v {
			node.Content = append(node.Content, scalars.node(item))
		}
	case value.Scalar:
		node.Value = v.Text()
		if v.Value == nil {
			node.Tag = yaml.NodeTagNull
		}
		scalars[node] = v
	}
	return node
}

func (scalars scalarsOfNodes) value(node *yaml.Node) value.Value {
	switch node.Kind {
	case yaml.MappingNode:
		fields := value.Map{}
		for key, item := range yamlnode.Pairs(node) {
			fields[key.Value] = scalars.value(item)
		}
		return fields
	case yaml.SequenceNode:
		items := value.List{}
		for _, item := range node.Content {
			items = append(items, scalars.value(item))
		}
		return items
	}
	return scalars[node]
}
