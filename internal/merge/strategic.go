package merge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/jsonptr"
	"kgen/internal/schema"
)

// The directives of a strategic merge patch.
const (
	patchDirective = "$patch"
	retainKeys     = "$retainKeys"
	orderPrefix    = "$setElementOrder/"
	deletePrefix   = "$deleteFromPrimitiveList/"
)

// strategic is Kubernetes' strategic merge, with the list keys passed in. kyaml's own moves the
// items that a patch names to the front, and knows only the directive $patch.
type strategic struct {
	losses []Loss
	nulled bool // a null has removed something
}

// node returns old, which may be nil, with change merged in, or nil if that removes it. It may
// use up both.
func (s *strategic) node(at jsonptr.Pointer, old, change *yaml.Node, shape schema.Shape) (*yaml.Node, error) {
	if isNull(change) {
		s.nulled = s.nulled || old != nil && !isNull(old)
		return nil, nil
	}
	if old == nil || isNull(old) {
		old = &yaml.Node{Kind: change.Kind, Tag: change.Tag, Style: change.Style}
	}
	switch {
	case old.Kind != change.Kind:
		return nil, fmt.Errorf("%s is %s, and cannot take %s", at, kindName(old), kindName(change))
	case change.Kind == yaml.MappingNode:
		return s.mapping(at, old, change, shape)
	case change.Kind == yaml.SequenceNode:
		return s.list(at, old, change, shape)
	}
	return change, nil
}

func (s *strategic) mapping(at jsonptr.Pointer, old, change *yaml.Node, shape schema.Shape) (*yaml.Node, error) {
	switch directive := textOf(change, patchDirective); directive {
	case "delete":
		return nil, nil
	case "replace":
		old.Content = nil
	case "", "merge":
	default:
		return nil, unknownDirective(at, directive)
	}
	if isPodSpec(old) || isPodSpec(change) {
		shape = shape.AsPodSpec()
	}
	if kept := child(change, retainKeys); kept != nil {
		keepKeys(old, func(key string) bool { return hasScalar(kept, key) })
	}
	formerOrder := map[string][]*yaml.Node{}
	for key := range pairs(change) {
		if name, ok := strings.CutPrefix(key.Value, orderPrefix); ok && child(old, name) != nil {
			formerOrder[name] = slices.Clone(child(old, name).Content)
		}
	}
	for key, item := range pairs(change) {
		if isDirective(key.Value) {
			continue
		}
		merged, err := s.node(append(at, key.Value), child(old, key.Value), item, shape.Field(key.Value))
		if err != nil {
			return nil, err
		}
		setChild(old, key, merged)
	}
	for key, listed := range pairs(change) {
		if name, ok := strings.CutPrefix(key.Value, deletePrefix); ok && child(old, name) != nil {
			list := child(old, name)
			list.Content = slices.DeleteFunc(list.Content, func(item *yaml.Node) bool { return hasScalar(listed, item.Value) })
		}
		if name, ok := strings.CutPrefix(key.Value, orderPrefix); ok && child(old, name) != nil {
			setElementOrder(child(old, name), listed.Content, formerOrder[name])
		}
	}
	return old, nil
}

func isDirective(key string) bool {
	return key == patchDirective || key == retainKeys || strings.HasPrefix(key, orderPrefix) || strings.HasPrefix(key, deletePrefix)
}

// isListDirective reports whether an item is only there to say what happens to its list.
func isListDirective(item *yaml.Node) bool {
	return len(item.Content) == 2 && textOf(item, patchDirective) != ""
}

func unknownDirective(at jsonptr.Pointer, directive string) error {
	return fmt.Errorf("unknown $patch directive %q at %s; use delete, replace or merge", directive, at)
}

// isPodSpec goes by shape, so that it finds the pod template of any custom resource.
func isPodSpec(node *yaml.Node) bool {
	containers := child(node, "containers")
	return containers != nil && containers.Kind == yaml.SequenceNode && len(containers.Content) > 0 &&
		!slices.ContainsFunc(containers.Content, func(item *yaml.Node) bool { return child(item, "name") == nil })
}

func (s *strategic) list(at jsonptr.Pointer, old, change *yaml.Node, shape schema.Shape) (*yaml.Node, error) {
	var items []*yaml.Node
	for _, item := range change.Content {
		switch directive := textOf(item, patchDirective); {
		case !isListDirective(item):
			items = append(items, item)
		case directive == "delete":
			return nil, nil
		case directive == "replace":
			old.Content = nil
		case directive != "merge":
			return nil, unknownDirective(at, directive)
		}
	}
	keys, keyed := shape.List()
	if !keyed {
		return old, s.replaceItems(at, old, items)
	}

	return old, s.mergeItems(at, old, items, keys, shape.Items())
}

func (s *strategic) mergeItems(at jsonptr.Pointer, old *yaml.Node, items []*yaml.Node, keys schema.List, shape schema.Shape) error {
	// As in Kubernetes, deletions come first, and take every item that they name.
	isDeletion := func(item *yaml.Node) bool { return textOf(item, patchDirective) == "delete" }
	former := slices.DeleteFunc(slices.Clone(old.Content), func(other *yaml.Node) bool {
		return slices.ContainsFunc(items, func(item *yaml.Node) bool { return isDeletion(item) && agreeOnGivenKeys(other, item, keys) })
	})
	items = slices.DeleteFunc(items, isDeletion)
	partners := pairUp(former, items, keys)
	var named []*yaml.Node
	for i, item := range items {
		if item.Kind != yaml.MappingNode {
			if !slices.ContainsFunc(named, func(other *yaml.Node) bool { return sameNode(other, item) }) {
				named = append(named, cmp.Or(partners[i], item))
			}
			continue
		}
		if partners[i] == nil && !hasKey(item, keys) {
			if !keys.Optional {
				return fmt.Errorf("an item of %s has no %s, by which that list is merged", at, strings.Join(keys.Keys, " or "))
			}
			s.noteTwin(at, former, item, keys)
		}
		partner := partners[i]
		first := slices.IndexFunc(named, func(other *yaml.Node) bool { return agreeOnAllKeys(other, item, keys) })
		isRepeat := partner == nil && first >= 0 && len(old.Content) > 0 // a new list is taken as it is written
		if isRepeat {
			partner = named[first]
		}
		merged, err := s.node(append(at, "*"), partner, item, shape)
		if err != nil {
			return err
		}
		if !isRepeat {
			named = append(named, merged)
		}
	}
	old.Content = interleave(former, named)
	return nil
}

// replaceItems is for a list with no keys.
func (s *strategic) replaceItems(at jsonptr.Pointer, old *yaml.Node, items []*yaml.Node) error {
	if slices.ContainsFunc(items, func(item *yaml.Node) bool { return textOf(item, patchDirective) == "delete" }) {
		return fmt.Errorf("cannot delete an item of %s: the list has no keys; give it some under mergeKeys", at)
	}
	if loss, lost := LostFields(at, decodeItems(old.Content), decodeItems(items)); lost {
		s.losses = append(s.losses, loss)
	}
	old.Content = items
	dropDirectives(old)
	return nil
}

// dropDirectives obeys those of a change that meets nothing: what it deletes is left out.
func dropDirectives(node *yaml.Node) {
	isDeletion := func(item *yaml.Node) bool { return textOf(item, patchDirective) == "delete" }
	if node.Kind == yaml.MappingNode {
		keepKeys(node, func(key string) bool { return !isDirective(key) && !isDeletion(child(node, key)) })
	}
	if node.Kind == yaml.SequenceNode {
		node.Content = slices.DeleteFunc(node.Content, func(item *yaml.Node) bool { return isDeletion(item) || isListDirective(item) })
	}
	for _, item := range node.Content {
		dropDirectives(item)
	}
}
