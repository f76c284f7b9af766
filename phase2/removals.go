package phase2

import (
	"slices"

	"kgen/internal/diag"
	"kgen/internal/kfile"
	"kgen/internal/layer"
	"kgen/internal/merge"
	"kgen/internal/resolved"
)

// removal is a resource of a shared layer that one side deleted. It stays deleted if it would have
// merged with the other side's copy, and what it would have been called can only be inferred.
type removal struct {
	*ancestor
	side *side
}

// pairing is two visits of a shared layer, and a class of resources that are renamed alike.
type pairing struct {
	earlier, later *resolved.Visit
	class          string
}

func pairingOf(earlier, later *ancestor) pairing {
	p := pairing{earlier: earlier.visit, later: later.visit}
	switch id := later.copy.CurId(); {
	case slices.Contains([]string{"Namespace", "CustomResourceDefinition", "APIService"}, id.Kind):
		p.class = id.Kind // these get no prefix
	case id.IsClusterScoped():
		p.class = "cluster"
	}
	return p
}

// observe notes, for each pairing, whether all the resources that both sides kept do merge.
func (j *joiner) observe(arriving []*member) {
	if len(j.diamonds.shared) == 0 {
		return
	}
	for _, next := range arriving {
		matches := j.find(next)
		for _, theirs := range next.ancestors {
			for _, held := range j.byName[theirs.history[0].name] {
				for _, ours := range held.ancestors {
					if ours.twinOf(theirs) {
						soFar, seen := j.merging[pairingOf(ours, theirs)]
						j.merging[pairingOf(ours, theirs)] = (soFar || !seen) && slices.Contains(matches, held)
					}
				}
			}
		}
	}
}

// wouldMerge goes by what the resource's neighbours do and, if it has none, by the kustomizations.
func (j *joiner) wouldMerge(earlier, later *ancestor, s *side) bool {
	l := j.visit.Layer
	if l.Policy.Outcome(later.copy.GetKind(), s.Behavior) != kfile.Merge {
		return false
	}
	if all, seen := j.merging[pairingOf(earlier, later)]; seen {
		return all
	}
	// Deleting one copy is also how a diamond is built without kgen. A flag must not change that.
	same, certain := resolved.SameNames(earlier.visit, later.visit)
	if !same || !l.AsksToMerge(s.Entry, later.copy.GetKind()) {
		return false
	}
	if !certain {
		j.warn(diag.Errorf(s.Pos, "one side deletes %s, but the other's copy stays: a transformer or replacement may have renamed one", layer.IDOf(&later.copy.RNode)).
			WithHint("delete it in both sides, or in this kustomization"))
	}
	return certain
}

// changedSince ignores names, which both sides give alike.
func changedSince(m *member, a *ancestor) (bool, error) {
	renamed := a.copy.DeepCopy()
	_, _ = renamed.SetName(m.GetName()), renamed.SetNamespace(m.GetNamespace())
	before, err := merge.Content(renamed)
	if err != nil {
		return false, err
	}
	after, err := merge.Content(m.Resource)
	return !merge.Same(before, after), err
}

// applyRemovals deletes from the earlier sides what the side s deleted.
func (j *joiner) applyRemovals(s *side, removed []removal) error {
	for _, r := range slices.Backward(removed) {
		for _, held := range j.byName[r.history[0].name] {
			if held.IsNilOrEmpty() {
				continue
			}
			if i := slices.IndexFunc(held.ancestors, r.twinOf); i >= 0 && j.wouldMerge(held.ancestors[i], r.ancestor, s) {
				if changed, err := changedSince(held, held.ancestors[i]); err != nil {
					return err
				} else if changed {
					j.warnOfConflict(held.side, s, "change and delete %s", layer.IDOf(&held.RNode))
				}
				held.SetYNode(nil)
			}
		}
	}
	return nil
}

// survivesRemoval reports whether a resource that is new to the layer may be added: not if an
// earlier side deleted it and this side left it alone.
func (j *joiner) survivesRemoval(next *member) (bool, error) {
	for _, r := range slices.Backward(j.removals) {
		if i := slices.IndexFunc(next.ancestors, r.twinOf); i >= 0 && j.wouldMerge(r.ancestor, next.ancestors[i], next.side) {
			changed, err := changedSince(next, next.ancestors[i])
			if changed {
				j.warnOfConflict(r.side, next.side, "delete and change %s", layer.IDOf(&next.RNode))
			}
			return changed, err
		}
	}
	return true, nil
}
