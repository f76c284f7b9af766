package phase2

import (
	"errors"
	"slices"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"kgen/internal/diag"
	"kgen/internal/kfile"
	"kgen/internal/layer"
	"kgen/internal/merge"
	"kgen/internal/resolved"
)

// side is one entry's resources, held apart from the others' so that kustomize sees no collision.
// In a Component, what the includer has gathered is a side too, with no entry of its own.
type side struct {
	layer.Entry
	visit     *resolved.Visit
	resources []*resource.Resource
}

// take is the step that moves a side's resources out of kustomize's hands.
func (s *side) take(m resmap.ResMap) error {
	s.resources = m.Resources()
	m.Clear()
	return nil
}

func (s *side) mustExist() bool { return s.Behavior == kfile.Merge || s.Behavior == kfile.Replace }

// identity is a resid.ResId that can be a map's key.
type identity struct{ group, version, kind, namespace, name string }

func identityOf(id resid.ResId) identity {
	return identity{id.Group, id.Version, id.Kind, id.EffectiveNamespace(), id.Name}
}

// hasSources reports whether anything but kustomize's rule, that ids never collide, applies in v.
func (l *lowering) hasSources(v *resolved.Visit) bool {
	return len(v.Layer.Resources) > 0 && l.gatherAll || allowsCollisions(v.Layer)
}

func allowsCollisions(l *layer.Layer) bool {
	return slices.ContainsFunc(l.Resources, func(e layer.Entry) bool {
		return e.Behavior != "" && e.Behavior != kfile.Create ||
			l.Policy.Allows(kfile.Merge, e.Behavior) || l.Policy.Allows(kfile.Replace, e.Behavior)
	})
}

// lowerSources returns one entry in place of all of v's. It builds each of them apart, and then
// joins them.
func (l *lowering) lowerSources(v *resolved.Visit, gathered *side) string {
	var sides []*side
	if gathered != nil {
		gathered.Pos, gathered.Layer = v.Entry.Pos, v.Includer().Layer
		sides = append(sides, gathered)
	}
	var entries []string
	for i, e := range v.Layer.Resources {
		s := &side{Entry: e, visit: v.Resources[i]}
		sides = append(sides, s)
		if s.visit != nil {
			entries = append(entries, l.then(v, []string{l.lowerBase(s.visit)}, s.take))
		}
	}
	return l.then(v, entries, func(m resmap.ResMap) error {
		j := &joiner{lowering: l, visit: v, byID: map[identity]*member{}, byName: map[string][]*member{}, merging: map[pairing]bool{}}
		for _, s := range sides {
			if err := j.join(s); err != nil {
				return v.Locate(err)
			}
		}
		for _, kept := range j.members {
			if !kept.IsNilOrEmpty() {
				if err := m.Append(kept.Resource); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// member is a resource of the layer, made from one or more sides'.
type member struct {
	*resource.Resource
	side      *side // that added it
	ancestors []*ancestor
	versions  []version // in a diamond, as each side had it
}

// joiner joins the sides of one layer, in order.
type joiner struct {
	*lowering
	visit    *resolved.Visit
	members  []*member
	byID     map[identity]*member
	byName   map[string][]*member // under every name that it has had
	removals []removal
	merging  map[pairing]bool
}

func (j *joiner) join(s *side) error {
	if s.Layer == nil {
		docs, err := s.Text.Documents()
		if err != nil {
			return err
		}
		for _, doc := range docs {
			r := &resource.Resource{RNode: *doc.Node}
			if origin := j.entryOrigin(j.visit, s.Entry); origin != nil {
				err = errors.Join(err, r.SetOrigin(origin))
			}
			s.resources = append(s.resources, r)
		}
		if err != nil {
			return err
		}
	}
	arriving, removed := j.trace(s)
	j.observe(arriving)
	if err := j.applyRemovals(s, removed); err != nil {
		return err
	}
	for _, next := range arriving {
		j.report(j.visit, j.admit(next))
	}
	j.removals = append(j.removals, removed...)
	return nil
}

func (j *joiner) admit(next *member) error {
	s, id := next.side, layer.IDOf(&next.RNode)
	matches := j.find(next)
	if len(matches) == 0 {
		if stays, err := j.survivesRemoval(next); err != nil || !stays {
			return err
		}
		if s.mustExist() {
			lenient := map[kfile.Behavior]kfile.Behavior{kfile.Merge: kfile.Upsert, kfile.Replace: kfile.Override}[s.Behavior]
			return j.missed(j.visit, diag.Errorf(s.Pos, "cannot %s %s: no such resource is there yet", s.Behavior, id).
				WithNote("%s: defines it", definedAt(s.Entry, next.Resource)).
				WithHint("correct its name or namespace, or use the behavior %s to add what is missing", lenient))
		}
		j.members, j.byID[identityOf(next.CurId())] = append(j.members, next), next
		j.index(next)
		return nil
	}
	if len(matches) > 1 {
		problem := diag.Errorf(s.Pos, "cannot %s %s: %d resources fit", s.Behavior, id, len(matches))
		for _, match := range matches {
			problem = problem.WithNote("%s: has %s", definedAt(match.side.Entry, match.Resource), layer.IDOf(&match.RNode))
		}
		return problem.WithHint("give it the present name and namespace of one of them")
	}

	held, policy := matches[0], j.visit.Layer.Policy
	var err error
	switch policy.Outcome(id.Kind, s.Behavior) {
	case kfile.Merge:
		err = j.merge(held, next)
	case kfile.Replace:
		err = merge.Replace(held.Resource, next.Resource)
		held.ancestors, held.versions = next.ancestors, nil
	default:
		return collision(held, next, policy)
	}
	if err != nil {
		return diag.Errorf(s.Pos, "cannot join two versions of %s: %s", id, j.scrub(err.Error())).
			WithNote("%s: defines the later one", definedAt(s.Entry, next.Resource)).
			WithHint("give each field the same type in both")
	}
	j.diamonds.absorbedBy[next.Resource] = held.Resource
	if !held.IsNilOrEmpty() {
		inherit(held.Resource, next.Resource)
		j.index(held)
	}
	return nil
}

func (j *joiner) index(m *member) {
	for _, id := range history(m.Resource) {
		if !slices.Contains(j.byName[id.name], m) {
			j.byName[id.name] = append(j.byName[id.name], m)
		}
	}
}

// find matches by present id or, for merge and replace, as a generator's output is matched.
func (j *joiner) find(next *member) []*member {
	id := next.CurId()
	if !next.side.mustExist() {
		if held := j.byID[identityOf(id)]; held != nil && !held.IsNilOrEmpty() {
			return []*member{held}
		}
		return nil
	}
	return matching(id, true, func(fits resmap.IdMatcher) []*member {
		return slices.DeleteFunc(slices.Clone(j.byName[id.Name]), func(held *member) bool {
			return held.IsNilOrEmpty() || !slices.ContainsFunc(append(held.PrevIds(), held.CurId()), fits)
		})
	})
}

// inherit lets references and vars that meant the absorbed resource find the one that stays.
func inherit(kept, absorbed *resource.Resource) {
	for _, name := range absorbed.GetRefVarNames() {
		kept.AppendRefVarName(types.Var{Name: name})
	}
	name, namespace, kind := kept.GetName(), kept.GetNamespace(), kept.GetKind()
	for _, id := range absorbed.PrevIds() {
		if slices.Contains(history(kept), identityOf(id)) {
			continue
		}
		if len(kept.PrevIds()) == 0 {
			kept.StorePreviousId() // its own original id stays the first
		}
		// A resource can only remember the id that it has.
		_, _ = kept.SetName(id.Name), kept.SetNamespace(id.Namespace)
		kept.SetKind(id.Kind)
		kept.StorePreviousId()
		_, _ = kept.SetName(name), kept.SetNamespace(namespace)
		kept.SetKind(kind)
	}
}

func collision(held, next *member, policy kfile.Policy) error {
	id := layer.IDOf(&next.RNode)
	problem := diag.Errorf(next.side.Pos, "%s is already there: two resources have the same id", id).
		WithNote("%s: defines the first, through %s", definedAt(held.side.Entry, held.Resource), held.side.Pos).
		WithNote("%s: defines the second", definedAt(next.side.Entry, next.Resource))
	if policy.ForKind(id.Kind) == kfile.Fail {
		return problem.WithHint("a collision rule forbids this for the kind %s; remove one of the two, or the rule", id.Kind)
	}
	return problem.WithHint("write the entry as `{source: %s, behavior: upsert}` to merge them, or use the behavior merge, replace or override, or onCollision", next.side.Path)
}
