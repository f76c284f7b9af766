package merge

import (
	"maps"
	"slices"

	"kgen/internal/jsonptr"
	"kgen/internal/schema"
)

// Joined is the result of a three-way merge. Its fields are spelt like spec.ports[port=80].name.
type Joined struct {
	Merged Object
	// Conflicts are the fields that the two sides changed differently. There, the later wins.
	Conflicts []string
	// Taken are the fields whose value came from the later side.
	Taken []string
}

// ThreeWay returns a resource's base with the changes of both sides.
func ThreeWay(base, earlier, later Object, lists schema.Sources) Joined {
	apiVersion, _ := earlier["apiVersion"].(string)
	kind, _ := earlier["kind"].(string)
	w := threeWay{same: Same, knowsUnions: true}
	w.Merged = w.objects("", base, earlier, later, lists.For(apiVersion, kind))
	if holdsData(apiVersion, kind) {
		w.keepKeysOnce(earlier, later)
	}
	// The earlier side's names stay, whatever the later one calls the resource.
	w.Conflicts = slices.DeleteFunc(w.Conflicts, func(field string) bool { return field == "metadata.name" || field == "metadata.namespace" })
	return w.Joined
}

// ThreeWayConfig is ThreeWay for configs, whose scalars are compared by same.
func ThreeWayConfig(base, earlier, later Object, same func(a, b any) bool) Joined {
	w := threeWay{same: same}
	w.Merged = w.objects("", base, earlier, later, schema.Shape{})
	return w.Joined
}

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

type threeWay struct {
	Joined
	same        func(a, b any) bool
	knowsUnions bool
}

func (w *threeWay) take(field string, later any) any {
	w.Taken = append(w.Taken, field)
	return later
}

func (w *threeWay) values(field string, base, earlier, later any, shape schema.Shape) any {
	switch {
	case w.same(later, base), w.same(later, earlier):
		return earlier
	case w.same(earlier, base):
		return w.take(field, later)
	}
	start, _ := base.(Object)
	ours, oursIsObject := earlier.(Object)
	theirs, theirsIsObject := later.(Object)
	if oursIsObject && theirsIsObject {
		return w.arms(field, start, ours, theirs, shape)
	}
	// kustomize drops these two maps with their last key, so that is no removal of the whole.
	if field == "metadata.labels" || field == "metadata.annotations" {
		if merged := w.objects(field+".", start, ours, theirs, shape); len(merged) > 0 {
			return merged
		}
		return nil
	}
	if merged, ok := w.lists(field, base, earlier, later, shape); ok {
		return merged
	}
	w.Conflicts = append(w.Conflicts, field)
	return w.take(field, later)
}

// arms merges two maps, unless that would join two arms of a union.
func (w *threeWay) arms(field string, base, earlier, later Object, shape schema.Shape) Object {
	before := len(w.Conflicts)
	merged := w.objects(field+".", base, earlier, later, shape)
	if !w.knowsUnions {
		return merged
	}
	rivals := rivalArms(base, earlier, later, shape)
	if len(rivals) == 0 {
		return merged
	}
	w.Conflicts, w.Taken = append(w.Conflicts[:before], field), append(w.Taken, field)
	for _, key := range rivals {
		delete(merged, key)
		if item, ok := later[key]; ok {
			merged[key] = item
		}
	}
	return merged
}

func (w *threeWay) objects(prefix string, base, earlier, later Object, shape schema.Shape) Object {
	if hasNamedContainers(earlier) || hasNamedContainers(later) {
		shape = shape.AsPodSpec()
	}
	merged := Object{}
	for _, key := range jsonptr.Keys(earlier, later) {
		item := w.values(prefix+key, base[key], earlier[key], later[key], shape.Field(key))
		ours, inEarlier := earlier[key]
		theirs, inLater := later[key]
		if item != nil || inEarlier && inLater && ours == nil && theirs == nil {
			merged[key] = item
		}
	}
	return merged
}

func hasNamedContainers(fields Object) bool {
	containers, _ := fields["containers"].([]any)
	return len(containers) > 0 && !slices.ContainsFunc(containers, func(item any) bool {
		container, _ := item.(Object)
		return container["name"] == nil
	})
}

// keepKeysOnce settles a key that the two sides put in different maps. One that a side has in two
// maps by itself stays so.
func (w *threeWay) keepKeysOnce(earlier, later Object) {
	homes := func(r Object, key string) []string {
		return slices.DeleteFunc(slices.Clone(dataMaps), func(name string) bool {
			values, _ := r[name].(Object)
			return values[key] == nil
		})
	}
	for _, name := range dataMaps {
		values, _ := w.Merged[name].(Object)
		for _, key := range slices.Sorted(maps.Keys(values)) {
			now, theirs := homes(w.Merged, key), homes(later, key)
			if len(now) < 2 || len(theirs) != 1 || theirs[0] == name || len(homes(earlier, key)) > 1 {
				continue
			}
			values = maps.Clone(values)
			delete(values, key)
			w.Merged[name] = values
			if len(values) == 0 {
				delete(w.Merged, name)
			}
			if field := theirs[0] + "." + key; !slices.Contains(w.Conflicts, field) {
				w.Conflicts = append(w.Conflicts, field)
			}
		}
	}
}
