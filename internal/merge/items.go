package merge

import (
	"cmp"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/schema"
)

// pairUp finds the old item that each item of a patch means, or nil. An item that leaves a key
// out means the one with that key's default, or else the first that agrees in the other keys.
func pairUp(old, items []*yaml.Node, list schema.List) []*yaml.Node {
	partners, taken := make([]*yaml.Node, len(items)), map[*yaml.Node]bool{}
	for _, fits := range []func(old, item *yaml.Node, list schema.List) bool{agreeOnAllKeys, agreeOnGivenKeys} {
		for i, item := range items {
			if partners[i] != nil {
				continue
			}
			if j := slices.IndexFunc(old, func(o *yaml.Node) bool { return !taken[o] && fits(o, item, list) }); j >= 0 {
				partners[i], taken[old[j]] = old[j], true
			}
		}
	}
	return partners
}

// hasKey is true for any item of a set, which has no keys.
func hasKey(item *yaml.Node, list schema.List) bool {
	return len(list.Keys) == 0 || slices.ContainsFunc(list.Keys, func(key string) bool { return keyOf(item, key, list) != "" || child(item, key) != nil })
}

func agreeOnAllKeys(old, item *yaml.Node, list schema.List) bool {
	return agreeOnGivenKeys(old, item, list) &&
		!slices.ContainsFunc(list.Keys, func(key string) bool { return keyOf(old, key, list) != keyOf(item, key, list) })
}

// agreeOnGivenKeys compares whole items if the patch's has no key, as in a set.
func agreeOnGivenKeys(old, item *yaml.Node, list schema.List) bool {
	given := false
	for _, key := range list.Keys {
		if child(item, key) == nil {
			continue
		}
		given = true
		if keyOf(old, key, list) != keyOf(item, key, list) {
			return false
		}
	}
	return given || sameNode(old, item)
}

func keyOf(item *yaml.Node, key string, list schema.List) string {
	return cmp.Or(textOf(item, key), list.Defaults[key])
}

// interleave arranges a list as Kubernetes does. The items that a patch names come in its order,
// and each of the others stays before the named items that it preceded.
func interleave(former, named []*yaml.Node) []*yaml.Node {
	place := map[*yaml.Node]int{}
	for i, item := range former {
		place[item] = i
	}
	others := slices.DeleteFunc(slices.Clone(former), func(item *yaml.Node) bool { return slices.Contains(named, item) })
	var merged []*yaml.Node
	for _, item := range named {
		at, existed := place[item]
		for existed && len(others) > 0 && place[others[0]] < at {
			merged, others = append(merged, others[0]), others[1:]
		}
		merged = append(merged, item)
	}
	return append(merged, others...)
}

// setElementOrder obeys the directive of that name. former is the list before the merge.
func setElementOrder(list *yaml.Node, order, former []*yaml.Node) {
	var named []*yaml.Node
	for _, wanted := range order {
		var keys schema.List
		for key := range pairs(wanted) {
			keys.Keys = append(keys.Keys, key.Value)
		}
		for _, item := range list.Content {
			if agreeOnGivenKeys(item, wanted, keys) && !slices.Contains(named, item) {
				named = append(named, item)
			}
		}
	}
	kept := slices.DeleteFunc(slices.Clone(former), func(item *yaml.Node) bool { return !slices.Contains(list.Content, item) })
	arranged := interleave(kept, named)
	for _, item := range list.Content {
		if !slices.Contains(arranged, item) {
			arranged = append(arranged, item)
		}
	}
	list.Content = arranged
}
