package merge

import (
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/jsonptr"
)

// disputed stands in a base for a value on which the two sides never agreed.
type disputed struct{}

// Disputed returns a base for two sides that started from different versions, a and b. Every
// field in which those differ then counts as changed by both.
func Disputed(a, b Object) Object {
	base := Object{}
	for _, key := range jsonptr.Keys(a, b) {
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

// ThreeWay returns base with the changes of both sides, and the fields that they changed
// differently. There, later wins.
func ThreeWay(base, earlier, later Object) (merged Object, conflicts []string) {
	apiVersion, _ := earlier["apiVersion"].(string)
	kind, _ := earlier["kind"].(string)
	var w walker
	merged = w.objects("", base, earlier, later, openapi.SchemaForResourceType(yaml.TypeMeta{APIVersion: apiVersion, Kind: kind}))
	if holdsData(apiVersion, kind) {
		w.keepKeysOnce(merged, earlier, later)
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
	for _, key := range jsonptr.Keys(earlier, later) {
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

// keepKeysOnce settles a key that the two sides put in different maps. One that a side has in two
// maps by itself stays so.
func (w *walker) keepKeysOnce(merged, earlier, later Object) {
	homes := func(r Object, key string) []string {
		return slices.DeleteFunc(slices.Clone(dataMaps), func(name string) bool {
			values, _ := r[name].(Object)
			return values[key] == nil
		})
	}
	for _, name := range dataMaps {
		values, _ := merged[name].(Object)
		for _, key := range slices.Sorted(maps.Keys(values)) {
			now, theirs := homes(merged, key), homes(later, key)
			if len(now) < 2 || len(theirs) != 1 || theirs[0] == name || len(homes(earlier, key)) > 1 {
				continue
			}
			values = maps.Clone(values)
			delete(values, key)
			if merged[name] = values; len(values) == 0 {
				delete(merged, name)
			}
			if field := theirs[0] + "." + key; !slices.Contains(w.conflicts, field) {
				w.conflicts = append(w.conflicts, field)
			}
		}
	}
}
