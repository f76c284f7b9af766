package merge

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	k8syaml "sigs.k8s.io/yaml"

	"kgen/internal/jsonptr"
)

// Object is a resource as decoded JSON.
type Object = map[string]any

// Content returns a resource without kustomize's bookkeeping, apart from its wish for a hash.
func Content(r *resource.Resource) (Object, error) {
	clean := r.DeepCopy()
	annotations := clean.GetAnnotations()
	maps.DeleteFunc(annotations, func(name, _ string) bool { return isBookkeeping(name) && name != HashAnnotation })
	if err := clean.SetAnnotations(annotations); err != nil {
		return nil, err
	}
	data, err := clean.MarshalJSON()
	if err != nil {
		return nil, err
	}
	decoded, err := jsonptr.Decode(data)
	content, _ := decoded.(Object)
	return content, err
}

// SetContent is the reverse of Content. r keeps its names and its bookkeeping.
func SetContent(r *resource.Resource, content Object) error {
	text, err := k8syaml.Marshal(content)
	if err != nil {
		return err
	}
	node, err := yaml.Parse(string(text))
	if err != nil {
		return err
	}
	updated := &resource.Resource{RNode: *node}
	err = errors.Join(
		updated.SetName(r.GetName()),
		updated.SetNamespace(r.GetNamespace()),
		copyAnnotations(updated, r, func(name string) bool { return isBookkeeping(name) && name != HashAnnotation }),
	)
	r.RNode = updated.RNode
	return err
}

// Same compares two values, taking null for absent: a strategic merge drops blank fields as it goes.
func Same(a, b any) bool { return reflect.DeepEqual(withoutNulls(a), withoutNulls(b)) }

func withoutNulls(value any) any {
	switch value := value.(type) {
	case Object:
		kept := Object{}
		for key, item := range value {
			if item != nil {
				kept[key] = withoutNulls(item)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(value))
		for i, item := range value {
			kept[i] = withoutNulls(item)
		}
		return kept
	}
	return value
}

// disputed stands in a base for a value on which the two sides never agreed.
type disputed struct{}

// Disputed returns a base for two sides that started from different versions, a and b. Every
// field in which those differ then counts as changed by both.
func Disputed(a, b Object) Object {
	base := Object{}
	for _, key := range keysOf(a, b) {
		first, firstIsObject := a[key].(Object)
		second, secondIsObject := b[key].(Object)
		switch {
		case Same(a[key], b[key]):
			base[key] = a[key]
		case firstIsObject && secondIsObject:
			base[key] = Disputed(first, second)
		default:
			base[key] = disputed{}
		}
	}
	return base
}

func keysOf(a, b Object) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// ThreeWay returns base with the changes of both sides, and the fields that they changed
// differently. There, later wins.
func ThreeWay(base, earlier, later Object) (merged Object, conflicts []string) {
	apiVersion, _ := earlier["apiVersion"].(string)
	kind, _ := earlier["kind"].(string)
	var w walker
	merged = w.objects("", base, earlier, later, openapi.SchemaForResourceType(yaml.TypeMeta{APIVersion: apiVersion, Kind: kind}))
	if apiVersion == "v1" && (kind == "Secret" || kind == "ConfigMap") {
		w.keepKeysOnce(merged, later)
	}
	// The earlier side's names stay, whatever the later one calls the resource.
	return merged, slices.DeleteFunc(w.conflicts, func(field string) bool { return field == "metadata.name" || field == "metadata.namespace" })
}

type walker struct{ conflicts []string }

func (w *walker) values(field string, base, earlier, later any, schema *openapi.ResourceSchema) any {
	switch {
	case Same(later, base), Same(later, earlier):
		return earlier
	case Same(earlier, base):
		return later
	}
	baseObject, _ := base.(Object)
	ours, oursIsObject := earlier.(Object)
	theirs, theirsIsObject := later.(Object)
	// kustomize drops these two maps with their last key, so that is no removal of the whole.
	if oursIsObject && theirsIsObject || field == "metadata.labels" || field == "metadata.annotations" {
		if merged := w.objects(field+".", baseObject, ours, theirs, schema); len(merged) > 0 || oursIsObject && theirsIsObject {
			return merged
		}
		return nil
	}
	if merged, ok := w.lists(field, base, earlier, later, schema); ok {
		return merged
	}
	w.conflicts = append(w.conflicts, field)
	return later
}

func (w *walker) objects(prefix string, base, earlier, later Object, schema *openapi.ResourceSchema) Object {
	merged := Object{}
	for _, key := range keysOf(earlier, later) {
		var below *openapi.ResourceSchema
		if schema != nil {
			below = schema.Field(key)
		}
		value := w.values(prefix+key, base[key], earlier[key], later[key], below)
		ours, inEarlier := earlier[key]
		theirs, inLater := later[key]
		if value != nil || inEarlier && inLater && ours == nil && theirs == nil {
			merged[key] = value
		}
	}
	return merged
}

// keepKeysOnce settles a key that the two sides put in different maps.
func (w *walker) keepKeysOnce(merged, later Object) {
	for _, home := range dataMaps {
		kept, _ := merged[home].(Object)
		theirs, _ := later[home].(Object)
		for _, other := range dataMaps {
			rival, _ := merged[other].(Object)
			for _, key := range slices.Sorted(maps.Keys(rival)) {
				if other == home || theirs[key] == nil || kept[key] == nil {
					continue
				}
				rival = maps.Clone(rival)
				delete(rival, key)
				if merged[other] = rival; len(rival) == 0 {
					delete(merged, other)
				}
				if field := home + "." + key; !slices.Contains(w.conflicts, field) {
					w.conflicts = append(w.conflicts, field)
				}
			}
		}
	}
}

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
		if item := w.values(field+name, start.items[name], ours.items[name], theirs.items[name], schema.Elements()); item != nil {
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
