package value

import (
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// counterparts returns the item of a list that stands for each node, or nil.
func counterparts(items List, nodes []*yaml.Node) List {
	found := make(List, len(nodes))
	if len(items) == 0 {
		return found
	}
	version := listVersion{
		size:  len(nodes),
		holds: func(i int, item Value) bool { return holds(item, nodes[i]) },
		name:  func(i int) string { return nameOf(nodes[i]) },
	}
	for i, j := range version.pairWith(items) {
		if j >= 0 {
			found[i] = items[j]
		}
	}
	return found
}

// Counterparts returns for each item the index in others of the one that stands for it, or -1.
func Counterparts(items, others List) []int {
	return listVersion{
		size:  len(items),
		holds: func(i int, other Value) bool { return Equal(items[i], other) },
		name:  func(i int) string { return Text(items[i], "name") },
	}.pairWith(others)
}

// listVersion is one version of a list, whether of nodes or of values.
type listVersion struct {
	size  int
	holds func(i int, item Value) bool
	name  func(i int) string
}

// pairWith returns for each item the index of its counterpart in another version, or -1. That is an
// equal one, else one of its name, else one that was only renamed, else the next that has no name.
func (l listVersion) pairWith(others List) []int {
	found, left := l.pairEnds(others)
	for _, fits := range []func(i, j int) bool{
		func(i, j int) bool { return l.holds(i, others[j]) },
		func(i, j int) bool { return l.name(i) != "" && l.name(i) == Text(others[j], "name") },
		func(i, j int) bool {
			return i == j && l.size == len(others) && l.holds(i, renamed(others[j], l.name(i)))
		},
		func(_, j int) bool { return Text(others[j], "name") == "" },
	} {
		for i := range found {
			if found[i] >= 0 {
				continue
			}
			switch at := slices.IndexFunc(left, func(j int) bool { return fits(i, j) }); {
			case at == 0: // the usual case, in constant time
				found[i], left = left[0], left[1:]
			case at > 0:
				found[i] = left[at]
				left = slices.Delete(left, at, at+1)
			}
		}
	}
	return found
}

// pairEnds pairs the items with which both versions start and end, which settles those that repeat.
// It also returns the indexes in others that are left.
func (l listVersion) pairEnds(others List) (found, left []int) {
	shorter, head, tail := min(l.size, len(others)), 0, 0
	for head < shorter && l.holds(head, others[head]) {
		head++
	}
	for tail < shorter && l.holds(l.size-1-tail, others[len(others)-1-tail]) {
		tail++
	}
	if head >= tail { // where the two overlap, the longer one counts
		tail = min(tail, shorter-head)
	} else {
		head = min(head, shorter-tail)
	}
	found = slices.Repeat([]int{-1}, l.size)
	for j := range others {
		switch fromEnd := len(others) - j; {
		case j < head:
			found[j] = j
		case fromEnd <= tail:
			found[l.size-fromEnd] = j
		default:
			left = append(left, j)
		}
	}
	return found, left
}

func renamed(item Value, name string) Value {
	fields, ok := item.(Map)
	if !ok {
		return item
	}
	fields = maps.Clone(fields)
	fields["name"] = Scalar{Value: name}
	return fields
}

func nameOf(node *yaml.Node) string {
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == "name" {
			return node.Content[i+1].Value
		}
	}
	return ""
}
