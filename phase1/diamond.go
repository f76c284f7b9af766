package phase1

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kgen/internal/diag"
	"kgen/internal/kfile"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/merge"
	"kgen/internal/resolved"
	"kgen/internal/value"
)

// diamond lets the sides of one layer share their generators. When the layer joins two overlays of
// one base, the outputs of that base's generator become one resource, so the two copies become one
// config with both sides' overrides. Phase two checks that what was decided here came true.
type diamond struct {
	layer  *layer.Layer
	copies map[resolved.Declaration][]*config
}

// newDiamond starts with what a Component's includer has.
func newDiamond(l *layer.Layer, earlier []*config) *diamond {
	d := &diamond{layer: l}
	if l.AllowsCollisions() {
		d.copies = map[resolved.Declaration][]*config{}
		d.remember(earlier)
	}
	return d
}

func (d *diamond) remember(configs []*config) {
	for _, c := range configs {
		if c.role == layer.Generator {
			d.copies[c.declaration()] = append(d.copies[c.declaration()], c)
		}
	}
}

// join returns those configs of a side that do not become one with an earlier side's.
func (d *diamond) join(e layer.Entry, side []*config, warn func(*diag.Error)) []*config {
	if d.copies == nil {
		return side
	}
	separate := slices.DeleteFunc(side, func(later *config) bool {
		earlier := d.copies[later.declaration()]
		reasons := make([]*resolved.Apart, len(earlier))
		for i, twin := range earlier {
			if reasons[i] = d.whyApart(e, twin, later); reasons[i] == nil {
				share(twin, later, warn)
				return true
			}
		}
		for i, twin := range earlier {
			mayMeet := reasons[i].Hint != "" || resolved.SameNamesInTheEnd(twin.visit, later.visit)
			if twin.deleted() != later.deleted() && mayMeet && d.layer.Policy.Outcome("Secret", e.Behavior) != kfile.Fail {
				warn(diag.Errorf(e.Pos, "one side deletes %s, but the other's copy stays: %s", later.id(), reasons[i].Reason).
					WithHint("delete it in both sides, or in this kustomization"))
			}
			if twin.apart == nil || twin.apart.Hint == "" {
				twin.apart = reasons[i]
			}
			if later.apart == nil || later.apart.Hint == "" {
				later.apart = reasons[i]
			}
		}
		return false
	})
	d.remember(separate)
	return separate
}

// whyApart returns nil if two copies are to share a run.
func (d *diamond) whyApart(e layer.Entry, a, b *config) *resolved.Apart {
	// What a generator makes is not known yet. Most make Secrets.
	kind := "Secret"
	if a.id().Builtin() && a.id().Kind == kust.ConfigMapGenerator {
		kind = "ConfigMap"
	}
	switch same, certain := resolved.SameNames(a.visit, b.visit); {
	case !same:
		return &resolved.Apart{Reason: "the sides give their resources different namespaces, prefixes or suffixes"}
	case a.visit.Layer != b.visit.Layer:
		return &resolved.Apart{
			Reason: "each side lists the config itself, and so runs it in its own directory",
			Hint:   "list it once, in a base that both sides include",
		}
	case !certain:
		return &resolved.Apart{
			Reason: "a patch, replacement or transformer of one side may rename its output",
			Hint:   "move that into the kustomization that joins the sides",
		}
	case sameMeaning(a.value(), b.value()) && a.deleted() == b.deleted() && d.layer.Policy.Outcome(kind, e.Behavior) != kfile.Fail:
		return nil
	case !d.layer.AsksToJoin(e, kind):
		return &resolved.Apart{
			Reason: fmt.Sprintf("the kustomization itself does not let the sides' %ss merge", kind),
			Hint:   "give the entries a behavior such as upsert, or set onCollision.default",
		}
	case a.deleted() || b.deleted():
		return nil
	}
	if field := differingName(a, b); field != "" {
		how := "where the config is declared, annotate it"
		if a.chart != nil { // an entry of helmCharts has no annotations
			how = "where the chart is declared, add a patch that annotates its " + kust.HelmGenerator
		}
		return &resolved.Apart{
			Reason: fmt.Sprintf("they differ in %s, which may name the output", field),
			Hint:   fmt.Sprintf("%s with `%s`, listing the fields that do; \"\" means none", how, namesAnnotation),
		}
	}
	return nil
}

// share makes a the leader of b, and gives it b's changes.
func share(a, b *config, warn func(*diag.Error)) {
	made := map[change]bool{}
	for _, rev := range a.history {
		made[rev.change] = true
	}
	common := 1
	for common < len(b.history) && made[b.history[common].change] {
		common++
	}
	differ := a.deleted() != b.deleted() || !sameMeaning(a.value(), b.value())
	if differ && common == len(a.history) && common == len(b.history) { // the same changes, in another order
		common = 1
	}
	base, theirs := b.history[common-1].value, b.history[common:]

	merged := a.value()
	switch {
	case len(theirs) == 0 || !differ:
	case !a.deleted() && !b.deleted():
		joined := merge.ThreeWayConfig(base, a.value(), b.value(), sameMeaning)
		merged = joined.Merged
		for _, field := range joined.Conflicts {
			warn(conflict(a, b, field))
		}
	default:
		if a.deleted() || !sameMeaning(a.value(), base) {
			warn(diag.Errorf(b.latest().pos, "one side of a merge deletes %s and the other overrides it; the later, this one, wins", a.id()).
				WithNote("%s: the earlier side's change", a.latest().pos).WithHint("make the change in one of them only"))
		}
		merged = b.value()
	}
	for _, rev := range theirs {
		if !made[rev.change] {
			a.history = append(a.history, revision{rev.change, merged})
		}
	}
	a.history[len(a.history)-1].value = merged
	a.exchanged = a.exchanged || b.exchanged || differ
	for _, follower := range append(b.followers, b) {
		follower.leader = a
		a.followers = append(a.followers, follower)
	}
}

func conflict(a, b *config, field string) *diag.Error {
	where := func(c *config) diag.Pos {
		if pos := value.Pos(value.Get(c.value(), strings.Split(field, ".")...)); pos.File != "" {
			return pos
		}
		return c.latest().pos
	}
	_, later, _ := resolved.Sides(a.visit, b.visit)
	earlier := a.latest().writer
	for _, rev := range a.history[1:] {
		if rev.pos.File == where(a).File {
			earlier = rev.writer
		}
	}
	return diag.Errorf(where(b), "%s and %s both change %s of %s; the later, %[2]s, wins", earlier.Name("."), later.Layer.Name("."), field, a.id()).
		WithNote("%s: the earlier side's change", where(a)).WithHint("make the change in one of them only, or the same in both")
}

// sameMeaning takes equal strings for different if they name files of different layers.
func sameMeaning(a, b any) bool {
	switch a := a.(type) {
	case value.Map:
		b, ok := b.(value.Map)
		return ok && maps.EqualFunc(a, b, sameMeaning)
	case value.List:
		b, ok := b.(value.List)
		return ok && slices.EqualFunc(a, b, sameMeaning)
	case value.Scalar:
		b, ok := b.(value.Scalar)
		return ok && (a == b || fileOrValue(a) == fileOrValue(b))
	}
	return b == nil
}

type namedFile struct{ key, path string }

func fileOrValue(s value.Scalar) any {
	text, _ := s.Value.(string)
	key, path := "", text
	if before, after, keyed := strings.Cut(text, "="); keyed && !s.Writer.Has(text) {
		key, path = before, after
	}
	if path != "" && s.Writer.Has(path) {
		return namedFile{key, s.Writer.Join(path)}
	}
	return s.Value
}
