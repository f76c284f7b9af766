package phase1

import (
	"reflect"
	"slices"
	"strings"

	"kgen/internal/diag"
	"kgen/internal/jsonptr"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/sops"
)

// joinDiamond lets the sides of a diamond share their overrides. When a layer merges two overlays
// of one base, the outputs of that base's generator become one resource. A side that left the
// generator alone must then not run it with the config that the other side replaced.
func (r *resolver) joinDiamond(l *layer.Layer, e layer.Entry, earlier, later scope) {
	// What a generator makes is not known yet. Most make Secrets, and for other kinds an override
	// still wins when the outputs merge.
	if !l.AsksToMerge(e, "Secret") {
		return
	}
	twins := map[diag.Pos][]*config{}
	for _, c := range later.configs {
		twins[c.pos()] = append(twins[c.pos()], c)
	}
	for _, a := range earlier.configs {
		for _, b := range twins[a.pos()] {
			if a.role == layer.Generator && a.visit.Layer == b.visit.Layer && idOf(a.history[0].value) == idOf(b.history[0].value) &&
				willMerge(a.visit, b.visit) {
				r.joinConfigs(a, b)
			}
		}
	}
	for _, a := range earlier.charts {
		for _, b := range later.charts {
			if a.history[0] == b.history[0] && willMerge(a.visit, b.visit) {
				joinCharts(a, b)
			}
		}
	}
}

func willMerge(a, b *resolved.Visit) bool {
	same, certain := resolved.SameNames(a, b)
	return same && certain
}

// joinConfigs gives each config the other's changes. If those conflict, or the two seem to make
// different resources, each stays as it is.
func (r *resolver) joinConfigs(a, b *config) {
	shared := 0
	for shared < min(len(a.history), len(b.history)) && a.history[shared].pos == b.history[shared].pos {
		shared++
	}
	base, ours, theirs := a.history[shared-1].value, a.history, b.history
	if a.deleted() != b.deleted() && len(ours) > shared && len(theirs) > shared { // no merge of outputs would show this
		r.warn(diag.Errorf(theirs[len(theirs)-1].pos, "one side of a merge deletes %s and the other overrides it; the later, this one, wins", a.id()).
			WithNote("%s: the earlier side's change", ours[len(ours)-1].pos).WithHint("make the change in one of them only"))
		a.history = slices.Clone(theirs)
		return
	}
	merged, conflict := mergeThreeWays(orNil(base), orNil(a.value()), orNil(b.value()))
	value, _ := merged.(object)
	if conflict || value != nil && !slices.Equal(outputNames(a), outputNames(b)) {
		return
	}
	for _, change := range theirs[shared:] {
		a.revise(change.pos, value)
	}
	for _, change := range ours[shared:] {
		b.revise(change.pos, value)
	}
}

// outputNames returns what a config shows of the names of its output: its fields that hold a name,
// and the resources in its files.
func outputNames(c *config) (names []string) {
	value := c.value()
	eachLeaf(value, func(field string, l leaf) {
		if holdsName(field[strings.LastIndex(field, ".")+1:]) {
			names = append(names, field+"="+text(l))
		}
	})
	for _, p := range newPathFinder(c.visit.Layer, value).find(value) {
		content, err := p.writer.LoadYAML(p.path)
		if err != nil {
			continue
		}
		docs, _ := content.Documents() // most files hold no resources
		for _, doc := range docs {
			if id := layer.IDOf(doc.Node); !sops.HoldsCiphertext([]byte(id.Name)) {
				names = append(names, id.String())
			}
		}
	}
	slices.Sort(names)
	return names
}

func holdsName(key string) bool {
	key = strings.ToLower(key)
	return strings.Contains(key, "name") && !strings.Contains(key, "username") && !strings.Contains(key, "hostname")
}

// orNil keeps a deleted config from passing for an empty one.
func orNil(value object) any {
	if value == nil {
		return nil
	}
	return value
}

// mergeThreeWays returns ours with the changes that theirs made to base.
func mergeThreeWays(base, ours, theirs any) (merged any, conflict bool) {
	switch {
	case sameValue(theirs, base), sameValue(theirs, ours):
		return ours, false
	case sameValue(ours, base):
		return theirs, false
	}
	ourFields, oursIsObject := ours.(object)
	theirFields, theirsIsObject := theirs.(object)
	if !oursIsObject || !theirsIsObject {
		return ours, true
	}
	fields := object{}
	for _, key := range jsonptr.Keys(ourFields, theirFields) {
		item, clash := mergeThreeWays(get(base, key), ourFields[key], theirFields[key])
		if conflict = conflict || clash; item != nil {
			fields[key] = item
		}
	}
	return fields, conflict
}

// sameValue takes equal strings for different if they name files of different layers.
func sameValue(a, b any) bool {
	meaning := func(value any) any {
		if value == nil {
			return nil
		}
		return mapLeaves(value, "", func(_ string, l leaf) any {
			if path, _ := l.value.(string); path != "" && exists(l.writer, path) {
				return [1]string{l.writer.Join(path)}
			}
			return l.value
		})
	}
	return reflect.DeepEqual(meaning(a), meaning(b))
}
