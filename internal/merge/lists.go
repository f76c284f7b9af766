package merge

import (
	"encoding/json"
	"fmt"
	"slices"

	"kgen/internal/schema"
)

// keyedList is a list whose items are told apart by the merge key of its schema.
type keyedList struct {
	order []string
	items Object
}

// byKey fails if value is no list, or if its keys are not unique.
func byKey(value any, keys schema.List) (keyedList, bool) {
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

func itemName(item any, keys schema.List) string {
	fields, _ := item.(Object)
	name := ""
	for _, key := range keys.Keys {
		if value := fields[key]; value != nil && fmt.Sprint(value) != keys.Defaults[key] {
			name += fmt.Sprintf("[%s=%v]", key, value)
		}
	}
	if name == "" {
		text, _ := json.Marshal(item) // it was JSON before
		return "[" + string(text) + "]"
	}
	return name
}

// lists merges item by item where a strategic merge would. Any other list is one value.
func (w *threeWay) lists(field string, base, earlier, later any, shape schema.Shape) ([]any, bool) {
	keys, keyed := shape.List()
	if !keyed || earlier == nil || later == nil {
		return nil, false
	}
	start, okBase := byKey(base, keys)
	ours, okOurs := byKey(earlier, keys)
	theirs, okTheirs := byKey(later, keys)
	if !okBase || !okOurs || !okTheirs {
		return nil, false
	}
	merged := []any{}
	for _, name := range mergeOrder(start.order, ours.order, theirs.order) {
		if item := w.values(field+name, start.items[name], ours.items[name], theirs.items[name], shape.Items()); item != nil {
			merged = append(merged, item)
		}
	}
	return merged, true
}

// mergeOrder arranges items as applying the later side's patches after the earlier side's would:
// what the later side moved or added at the front comes first, and what it appended comes last.
func mergeOrder(base, earlier, later []string) []string {
	// settled is the longest tail of the later list that is still in the base's order.
	position := func(name string) int { return slices.Index(base, name) }
	settled, next := len(later), len(base)
	for i := len(later) - 1; i >= 0; i-- {
		at := position(later[i])
		if at >= next {
			break
		}
		if at >= 0 {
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
