package phase2

import (
	"cmp"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"kgen/internal/diag"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/merge"
	"kgen/internal/resolved"
)

// diamonds remembers what each shared layer built, so that two overlays of it can be merged
// three-way. The copies are taken in passing: nothing is built or generated for their sake.
type diamonds struct {
	shared    map[*layer.Layer]bool
	snapshots map[*resolved.Visit][]*ancestor

	// absorbedBy and deleted say what became of a resource that a side no longer has.
	absorbedBy map[*resource.Resource]*resource.Resource
	deleted    map[identity]bool // by original id

	firstVisit map[*layer.Layer]*resolved.Visit
	// varTargets are the resources that a repeated var would have referred to.
	varTargets map[*resource.Resource]diag.Pos
}

// ancestor is a resource as a shared layer built it.
type ancestor struct {
	visit   *resolved.Visit
	live    *resource.Resource // what later layers go on to change
	copy    *resource.Resource
	history []identity
	// passing marks a resource that a Component did not make, so each side may have changed it before.
	passing bool
}

func (a *ancestor) twinOf(b *ancestor) bool {
	return a.visit != b.visit && a.visit.Layer == b.visit.Layer && slices.Equal(a.history, b.history)
}

// history is every id that r has had, oldest first.
func history(r *resource.Resource) (ids []identity) {
	for _, id := range append(r.PrevIds(), r.CurId()) {
		ids = append(ids, identityOf(id))
	}
	return ids
}

func findDiamonds(root *resolved.Visit) diamonds {
	d := diamonds{
		shared: map[*layer.Layer]bool{}, snapshots: map[*resolved.Visit][]*ancestor{},
		absorbedBy: map[*resource.Resource]*resource.Resource{}, deleted: map[identity]bool{},
		firstVisit: map[*layer.Layer]*resolved.Visit{}, varTargets: map[*resource.Resource]diag.Pos{},
	}
	var search func(v *resolved.Visit, belowSources bool)
	search = func(v *resolved.Visit, belowSources bool) {
		if first := d.firstVisit[v.Layer]; belowSources && first == nil {
			d.firstVisit[v.Layer] = v
		} else if belowSources {
			d.shared[v.Layer] = true
		}
		belowSources = belowSources || joinsSides(v)
		for _, child := range v.Children() {
			search(child, belowSources)
		}
	}
	search(root, false)
	return d
}

func joinsSides(v *resolved.Visit) bool {
	return allowsCollisions(v.Layer) || slices.ContainsFunc(v.Components, joinsSides)
}

// snapshot returns the step that copies what v built. For a Component, before is what it started with.
func (d diamonds) snapshot(v *resolved.Visit, before map[identity]bool) kust.Step {
	return func(m resmap.ResMap) error {
		for _, r := range m.Resources() {
			d.snapshots[v] = append(d.snapshots[v], &ancestor{v, r, r.DeepCopy(), history(r), before[identityOf(r.OrgId())]})
		}
		if d.repeats(v) {
			for i, variable := range v.Layer.File.Plain.Vars { //nolint:staticcheck // deprecated, and still in use
				target := resid.NewResId(variable.ObjRef.GVK(), variable.ObjRef.Name)
				for _, r := range m.GetMatchingResourcesByAnyId(target.GvknEquals) {
					d.varTargets[r] = v.Layer.File.Pos("vars", i)
				}
			}
		}
		return nil
	}
}

// repeats reports whether v is a later visit of a shared layer, whose vars are declared already.
func (d diamonds) repeats(v *resolved.Visit) bool {
	return d.shared[v.Layer] && d.firstVisit[v.Layer] != v
}

// checkVars confirms that each dropped var's resource did merge into the one that the var refers to.
func (d diamonds) checkVars(built resmap.ResMap) error {
	for _, r := range built.Resources() {
		if pos, ok := d.varTargets[r]; ok {
			return diag.Errorf(pos, "this var is declared twice, and would refer to %s on one path only", layer.IDOf(&r.RNode)).
				WithHint("use replacements, which work on each path by themselves")
		}
	}
	return nil
}

// trace finds the ancestors of each of a side's resources, nearest last, and those that it
// deleted.
func (j *joiner) trace(s *side) (members []*member, removed []removal) {
	var ancestors []*ancestor
	if s.Layer != nil && len(j.diamonds.shared) > 0 {
		top, own := s.visit, map[*resolved.Visit]bool{}
		if top == nil { // what the includer gathered
			top = j.visit.Includer()
			for v := range j.visit.All() {
				own[v] = true
			}
		}
		for v := range top.All() {
			if !own[v] {
				ancestors = append(ancestors, j.diamonds.snapshots[v]...)
			}
		}
	}
	byOrigin, byPointer := map[identity][]*member{}, map[*resource.Resource]*member{}
	for _, r := range s.resources {
		m := &member{Resource: r, side: s}
		members = append(members, m)
		if len(ancestors) > 0 {
			origin := identityOf(r.OrgId())
			byOrigin[origin], byPointer[r] = append(byOrigin[origin], m), m
		}
	}
	for _, a := range ancestors {
		live := a.live
		for j.diamonds.absorbedBy[live] != nil {
			live = j.diamonds.absorbedBy[live]
		}
		heirs := []*member{byPointer[live]}
		if heirs[0] == nil { // a builtin generator's merge makes it another object
			heirs = slices.DeleteFunc(slices.Clone(byOrigin[a.history[0]]), func(m *member) bool {
				ids := history(m.Resource)
				return !slices.Equal(ids[:min(len(ids), len(a.history))], a.history)
			})
		}
		for _, heir := range heirs {
			heir.ancestors = append(heir.ancestors, a)
		}
		// One that a transformer plugin renamed has no heir either, but was not deleted.
		if len(heirs) == 0 && (live.IsNilOrEmpty() || j.diamonds.deleted[a.history[0]]) {
			removed = append(removed, removal{a, s})
		}
	}
	return members, removed
}

// version is a resource as one side had it.
type version struct {
	side    *side
	content merge.Object
}

// merge merges three-way if the two share an ancestor, and else as a patch.
func (j *joiner) merge(held, next *member) error {
	base, err := commonBase(held, next)
	if err != nil {
		return err
	}
	held.ancestors = append(held.ancestors, next.ancestors...)
	if base == nil {
		return merge.Into(held.Resource, next.Resource)
	}
	earlier, err := merge.Content(held.Resource)
	if err != nil {
		return err
	}
	later, err := merge.Content(next.Resource)
	if err != nil {
		return err
	}
	if held.versions == nil {
		held.versions = []version{{held.side, earlier}}
	}
	merged, conflicts := merge.ThreeWay(base, earlier, later)
	if len(conflicts) > 0 {
		rivals := rivalsOf(later, base, held.versions)
		for _, field := range conflicts {
			j.warnOfConflict(cmp.Or(rivals[field], held.side), next.side, "both change %s of %s", field, layer.IDOf(&held.RNode))
		}
	}
	held.versions = append(held.versions, version{next.side, later})
	if merge.Same(merged, earlier) {
		return nil
	}
	return merge.SetContent(held.Resource, merged)
}

// rivalsOf returns, for each field, the last of the earlier sides that conflicts with later there.
func rivalsOf(later, base merge.Object, earlier []version) map[string]*side {
	rivals := map[string]*side{}
	for _, v := range earlier {
		_, fields := merge.ThreeWay(base, v.content, later)
		for _, field := range fields {
			rivals[field] = v.side
		}
	}
	return rivals
}

func (j *joiner) warnOfConflict(earlier, later *side, format string, args ...any) {
	name := func(s *side) string {
		if s.Layer == nil {
			return s.Text.Start.File
		}
		return s.Layer.Name(".")
	}
	j.warn(diag.Errorf(later.Pos, "%s and %s %s; the later, %[2]s, wins", name(earlier), name(later), fmt.Sprintf(format, args...)).
		WithHint("make the change in one of them only, or the same in both"))
}

// commonBase returns the resource as the nearest shared layer built it, or nil.
func commonBase(held, next *member) (merge.Object, error) {
	for _, theirs := range slices.Backward(next.ancestors) {
		i := slices.IndexFunc(held.ancestors, theirs.twinOf)
		if i < 0 {
			continue
		}
		ours := held.ancestors[i]
		earlier, err := merge.Content(ours.copy)
		if err != nil {
			return nil, err
		}
		later, err := merge.Content(theirs.copy)
		if (ours.passing || theirs.passing) && err == nil && !merge.Same(earlier, later) {
			continue
		}
		// An override of a config changes what the shared layer itself builds. That is the change
		// of the side that made it, so the base is the other side's.
		switch weOverrode, theyOverrode := overridesMore(ours.visit, theirs.visit), overridesMore(theirs.visit, ours.visit); {
		case weOverrode && theyOverrode:
			return merge.Disputed(earlier, later), err
		case weOverrode:
			return later, err
		}
		return earlier, err
	}
	return nil, nil
}

// overridesMore reports whether a's configs were changed in a place in which b's were not.
func overridesMore(a, b *resolved.Visit) bool {
	common := map[diag.Pos]bool{}
	for v := range b.All() {
		for _, pos := range v.Overrides {
			common[pos] = true
		}
	}
	for v := range a.All() {
		if slices.ContainsFunc(v.Overrides, func(pos diag.Pos) bool { return !common[pos] }) {
			return true
		}
	}
	return false
}
