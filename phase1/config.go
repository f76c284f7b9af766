package phase1

import (
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/layer"
	"kgen/internal/merge"
	"kgen/internal/resolved"
	"kgen/internal/value"
	"kgen/phase1/internal/paths"
)

// config is one visit's copy of a config or a chart, while layers are still changing it.
type config struct {
	role  layer.Role
	visit *resolved.Visit // that declared it
	entry layer.Entry
	file  *resource.Origin
	chart *chartEntry // if it is an entry of helmCharts
	// history starts with the declaration, and ends with the present value.
	history []revision

	// In a diamond, the first of the copies that share a run stands for them all.
	leader    *config
	followers []*config
	exchanged bool // the copies had different values
	apart     *resolved.Apart

	// replacements are what a ReplacementTransformer held when its layer was resolved.
	replacements []resolved.Replacement
	final        *resolved.Config
}

// revision is a config's value after one place has changed it. A nil value means deleted.
type revision struct {
	change
	value value.Map
}

// change is a place that changed a config.
type change struct {
	pos    diag.Pos
	writer *layer.Layer
	// copied tells apart the values that one replacement gives on different paths.
	copied string
	// isEntry marks an entry of helmCharts, whose layer may have its own copy of the chart.
	isEntry bool
}

func (c *config) pos() diag.Pos       { return c.history[0].pos }
func (c *config) latest() revision    { return c.history[len(c.history)-1] }
func (c *config) value() value.Map    { return c.latest().value }
func (c *config) deleted() bool       { return c.value() == nil }
func (c *config) original() value.Map { return c.history[0].value }

func (c *config) id() layer.ID {
	if c.deleted() {
		return paths.IDOf(c.original())
	}
	return paths.IDOf(c.value())
}

func (c *config) declaration() resolved.Declaration {
	declared, home := resolved.Declaration{Pos: c.pos(), ID: paths.IDOf(c.original())}, c.visit.Layer
	if c.entry.Inline || c.entry.Remote || c.entry.Layer == nil && files.Within(home.Join(c.entry.Path), home.Dir) {
		declared.Layer = home
		return declared
	}
	value.EachScalar(c.original(), func(_ string, s value.Scalar) {
		if named, ok := fileOrValue(s).(namedFile); ok {
			declared.Files += named.path + "\n"
		}
	})
	return declared
}

func (c *config) overrides() (places []diag.Pos) {
	for _, r := range c.history[1:] {
		places = append(places, r.pos)
	}
	return places
}

// revise records a change. The annotations that only steer one change do not outlive it.
func (c *config) revise(by change, changed value.Map) (err error) {
	if changed != nil {
		changed = withoutAnnotations(changed, overrideAnnotation, baseAnnotation)
		if kind, _ := paths.KindOf(c.id()); kind.AnyCase {
			changed = withoutOldSpellings(c.value(), changed).(value.Map)
		}
		if c.chart != nil {
			if changed, err = settleChart(c.value(), changed); err != nil {
				return err
			}
		}
	}
	c.history = append(c.history, revision{by, changed})
	return nil
}

// mergedWith returns the value with upper merged over it, or put in its place if upper asks for
// that. It returns nil if upper deletes the config.
func (c *config) mergedWith(upper value.Map) (value.Map, error) {
	lower := c.value()
	if replacesWhole(upper) {
		lower = nil
	}
	if c.chart != nil {
		return mergeIntoChart(lower, upper)
	}
	return merge.Config(lower, upper)
}

func replacesWhole(upper value.Map) bool {
	return annotationText(upper, overrideAnnotation) == "replace"
}

// freeForm are the fields whose keys are the user's own, and so differ by their letter case.
var freeForm = []string{"metadata", "labels", "annotations", "valuesinline"}

// withoutOldSpellings drops a key that a change has given again in another letter case. The plugin
// would take the two for one field, and might go by the old one.
func withoutOldSpellings(before, after any) any {
	switch after := after.(type) {
	case value.List:
		old, _ := before.(value.List)
		if len(old) != len(after) {
			return after
		}
		items := make(value.List, len(after))
		for i := range after {
			items[i] = withoutOldSpellings(old[i], after[i])
		}
		return items
	case value.Map:
		fields := maps.Clone(after)
		for key, item := range after {
			old := value.Get(before, key)
			switch {
			case old == nil:
				maps.DeleteFunc(fields, func(other string, _ any) bool {
					return strings.EqualFold(other, key) && value.Get(before, other) != nil
				})
			case fields[key] != nil && !slices.Contains(freeForm, strings.ToLower(key)):
				fields[key] = withoutOldSpellings(old, item)
			}
		}
		return fields
	}
	return after
}
