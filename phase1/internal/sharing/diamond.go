// Package sharing decides which copies of a generator in a diamond share a run. When a layer joins
// two overlays of one base, the outputs of that base's generator become one resource, so the two
// copies become one config with both sides' overrides. Phase two checks that this came true.
package sharing

import (
	"fmt"
	"slices"

	"kgen/internal/diag"
	"kgen/internal/kfile"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/phase1/internal/config"
)

// Diamond lets the sides of one layer share their generators.
type Diamond struct {
	visit  *resolved.Visit
	copies map[resolved.Declaration][]*config.Config // nil if the layer lets no resources collide
}

// NewDiamond starts with what a Component's includer has.
func NewDiamond(v *resolved.Visit, earlier []*config.Config) *Diamond {
	d := &Diamond{visit: v}
	if v.Layer.AllowsCollisions() {
		d.copies = map[resolved.Declaration][]*config.Config{}
		d.remember(earlier)
	}
	return d
}

func (d *Diamond) remember(configs []*config.Config) {
	for _, c := range configs {
		if c.Role == layer.Generator {
			declared := DeclarationOf(c)
			d.copies[declared] = append(d.copies[declared], c)
		}
	}
}

// Join takes the configs of the side that an entry gives, and returns those that do not become one
// with an earlier side's.
func (d *Diamond) Join(e layer.Entry, side []*config.Config) (separate []*config.Config, warnings []error) {
	if d.copies == nil {
		return side, nil
	}
	for _, later := range side {
		earlier := d.copies[DeclarationOf(later)]
		partner := slices.IndexFunc(earlier, func(twin *config.Config) bool { return d.whyApart(e, twin, later) == nil })
		if partner >= 0 {
			warnings = append(warnings, d.share(e, earlier[partner], later)...)
			continue
		}
		separate = append(separate, later)
		for _, twin := range earlier {
			warnings = append(warnings, d.keepApart(e, twin, later)...)
		}
	}
	d.remember(separate)
	return separate, warnings
}

// keepApart gives two copies the reason for which each runs by itself.
func (d *Diamond) keepApart(e layer.Entry, earlier, later *config.Config) (warnings []error) {
	reason := d.whyApart(e, earlier, later)
	for _, c := range []*config.Config{earlier, later} {
		if c.Apart == nil || c.Apart.Hint == "" {
			c.Apart = reason
		}
	}
	mayMeet := reason.Hint != "" || resolved.SameNamesInTheEnd(earlier.Visit, later.Visit)
	mayMerge := d.visit.Layer.Policy.Outcome("Secret", e.Behavior) != kfile.Fail
	if earlier.Deleted() == later.Deleted() || !mayMeet || !mayMerge {
		return nil
	}
	return []error{diag.Errorf(e.Pos, "one side deletes %s, but the other's copy stays: %s", later.ID(), reason.Reason).
		WithHint("delete it in both sides, or in this kustomization")}
}

// whyApart returns nil if two copies are to share a run.
func (d *Diamond) whyApart(e layer.Entry, a, b *config.Config) *resolved.Apart {
	// What a generator makes is not known yet. Most make Secrets.
	kind := "Secret"
	if a.ID().Builtin() && a.ID().Kind == kust.ConfigMapGenerator {
		kind = "ConfigMap"
	}
	switch same, certain := resolved.SameNames(a.Visit, b.Visit); {
	case !same:
		return &resolved.Apart{Reason: "the sides give their resources different namespaces, prefixes or suffixes"}
	case a.Visit.Layer != b.Visit.Layer:
		return &resolved.Apart{
			Reason: "each side lists the config itself, and so runs it in its own directory",
			Hint:   "list it once, in a base that both sides include",
		}
	case !certain:
		return &resolved.Apart{
			Reason: "a patch, replacement or transformer of one side may rename its output",
			Hint:   "move that into the kustomization that joins the sides",
		}
	case areAlike(a, b) && d.visit.Layer.Policy.Outcome(kind, e.Behavior) != kfile.Fail:
		return nil
	case !d.visit.Layer.AsksToJoin(e, kind):
		return &resolved.Apart{
			Reason: fmt.Sprintf("the kustomization itself does not let the sides' %ss merge", kind),
			Hint:   "give the entries a behavior such as upsert, or set onCollision.default",
		}
	case a.Deleted() || b.Deleted():
		return nil
	}
	if field := differingName(a, b); field != "" {
		how := "where the config is declared, annotate it"
		if a.IsChart() { // an entry of helmCharts has no annotations
			how = "where the chart is declared, add a patch that annotates its " + kust.HelmGenerator
		}
		return &resolved.Apart{
			Reason: fmt.Sprintf("they differ in %s, which may name the output", field),
			Hint:   fmt.Sprintf("%s with `%s`, listing the fields that do; \"\" means none", how, config.NamesAnnotation),
		}
	}
	return nil
}
