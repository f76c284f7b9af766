package merge

import (
	"encoding/json"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/openapi"

	"kgen/internal/jsonptr"
)

// keyedList is a list whose items are told apart by the merge key of its schema.
type keyedList struct {
	order []string
	items Object
}

// byKey fails if value is no list, or if its keys are not unique.
func byKey(value any, keys []string) (keyedList, bool) {
	items, isList := value.([]any)
	list := keyedList{items: Object{}}
	for _, item := range items {
		name := itemName(item, keys)
		if _, twice := list.items[name]; twice {
			return list, false
		}
		list.order, list.items[name] = append(list.order, name), item
	}
	return list, isList || value == nil
}

func itemName(item any, keys []string) string {
	fields, isObject := item.(Object)
	if !isObject || len(keys) == 0 {
		text, _ := json.Marshal(item)
		return "[" + string(text) + "]"
	}
	name := ""
	for _, key := range keys {
		if value := fields[key]; value != nil && (key != "protocol" || value != "TCP") { // TCP is the default
			name += fmt.Sprintf("[%s=%v]", key, value)
		}
	}
	return name
}

// lists merges item by item where a strategic merge would. Any other list is one value.
func (w *walker) lists(field string, base, earlier, later any, schema *openapi.ResourceSchema) ([]any, bool) {
	if schema == nil || earlier == nil || later == nil {
		return nil, false
	}
	strategy, keys := schema.PatchStrategyAndKeyList()
	start, okBase := byKey(base, keys)
	ours, okOurs := byKey(earlier, keys)
	theirs, okTheirs := byKey(later, keys)
	if strategy != "merge" && strategy != "merge,retainKeys" || !okBase || !okOurs || !okTheirs {
		return nil, false
	}
	merged := []any{}
	for _, name := range mergeOrder(start.order, ours.order, theirs.order) {
		was, first, second := start.items[name], ours.items[name], theirs.items[name]
		if strategy != "merge" && !sameFields(was, first) && !sameFields(was, second) && !sameFields(first, second) {
			// Such an item, a volume for one, has one of several fields, and each side chose another.
			w.conflicts = append(w.conflicts, field+name)
			first = second
		}
		if item := w.values(field+name, was, first, second, schema.Elements()); item != nil {
			merged = append(merged, item)
		}
	}
	return merged, true
}

func sameFields(a, b any) bool {
	first, _ := a.(Object)
	second, _ := b.(Object)
	return len(first) == len(second) && len(first) == len(jsonptr.Keys(first, second))
}

// mergeOrder arranges items as applying the later side's patches after the earlier side's would:
// what the later side moved or added at the front comes first, and what it appended comes last.
func mergeOrder(base, earlier, later []string) []string {
	// settled is the longest tail of the later list that is still in the base's order.
	position := func(name string) int { return slices.Index(base, name) }
	settled, next := len(later), len(base)
	for i := len(later) - 1; i >= 0; i-- {
		if at := position(later[i]); at >= next {
			break
		} else if at >= 0 {
			settled, next = i, at
		}
	}
	front := later[:settled]
	order := slices.Concat(front, slices.DeleteFunc(slices.Clone(earlier), func(name string) bool { return slices.Contains(front, name) }))
	for i := len(later) - 1; i >= settled; i-- {
		if slices.Contains(order, later[i]) {
			continue
		}
		at := len(order)
		if i+1 < len(later) {
			at = slices.Index(order, later[i+1])
		}
		order = slices.Insert(order, at, later[i])
	}
	return order
}
