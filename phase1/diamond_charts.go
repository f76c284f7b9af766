package phase1

import (
	"maps"
	"reflect"
	"slices"

	"sigs.k8s.io/yaml"
)

// joinCharts gives each chart the other's redeclarations, unless two of them set one value
// differently or one sets a name; then each renders its own.
func joinCharts(a, b *chart) {
	only := func(c, other *chart) []chartEntry {
		return slices.DeleteFunc(slices.Clone(c.history), func(e chartEntry) bool { return slices.Contains(other.history, e) })
	}
	ours, theirs := only(a, b), only(b, a)
	ourChanges, theirChanges := chartChanges(ours), chartChanges(theirs)
	for _, one := range ourChanges {
		if slices.ContainsFunc(theirChanges, func(other any) bool { return disagree(one, other) }) {
			return
		}
	}
	if slices.ContainsFunc(slices.Concat(ourChanges, theirChanges), setsName) {
		return
	}
	a.history = slices.Concat(a.history, theirs)
	b.history = slices.Clone(a.history)
}

func chartChanges(entries []chartEntry) (changes []any) {
	for _, e := range entries {
		changes = append(changes, e.settings())
		texts, _ := e.values() // finishChart reports a missing file
		for _, text := range texts {
			var values object
			_ = yaml.Unmarshal(text.Bytes, &values) // and Helm a broken one
			changes = append(changes, object{"values": values})
		}
	}
	return changes
}

func setsName(change any) bool {
	values, _ := get(change, "values").(object)
	return slices.ContainsFunc(slices.Collect(maps.Keys(values)), holdsName)
}

func disagree(a, b any) bool {
	ours, aIsObject := a.(object)
	theirs, bIsObject := b.(object)
	if !aIsObject || !bIsObject {
		return !reflect.DeepEqual(a, b)
	}
	for key, item := range ours {
		if other, both := theirs[key]; both && disagree(item, other) {
			return true
		}
	}
	return false
}
