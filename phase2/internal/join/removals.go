package join

import (
	"slices"

	"kgen/internal/diag"
	"kgen/internal/kfile"
	"kgen/internal/resolved"
	"kgen/phase2/internal/resset"
)

// removals carries over to the other sides of a layer what one side deleted from a shared layer.
// A resource stays deleted if it would have merged with the other side's copy, and what it would
// have been called can only be inferred. A nil *removals has nothing to carry over.
type removals struct {
	joiner *Joiner
	visit  *resolved.Visit
	set    *resset.Set

	heirs   map[twinKey][]*resset.Item // of the sides so far
	deleted map[twinKey][]*resset.Item
	// merging says whether all the resources that two visits both kept do merge.
	merging  map[pairing]bool
	joinedTo map[classOfVisit]*resolved.Visit
}

// classOfVisit is those resources of a visit that are renamed alike.
type classOfVisit struct {
	visit *resolved.Visit
	class string
}

type pairing struct {
	earlier *resolved.Visit
	later   classOfVisit
}

const namespaced = ""

func renamingClass(item *resset.Item) string {
	switch id := item.Current(); {
	case slices.Contains([]string{"Namespace", "CustomResourceDefinition", "APIService"}, id.Kind):
		return id.Kind // these get no prefix
	case id.IsClusterScoped():
		return "cluster"
	}
	return namespaced
}

func (j *Joiner) newRemovals(v *resolved.Visit, set *resset.Set, sides []Side) *removals {
	if len(j.shared) == 0 || !v.Layer.AllowsCollisions() ||
		len(set.Deleted) == 0 && !slices.ContainsFunc(sides, func(s Side) bool { return len(s.Deleted) > 0 }) {
		return nil
	}
	r := &removals{
		joiner: j, visit: v, set: set, heirs: map[twinKey][]*resset.Item{}, deleted: map[twinKey][]*resset.Item{},
		merging: map[pairing]bool{}, joinedTo: map[classOfVisit]*resolved.Visit{},
	}
	r.index(r.heirs, set.Items())
	r.index(r.deleted, set.Deleted)
	return r
}

func (r *removals) index(into map[twinKey][]*resset.Item, items []*resset.Item) {
	for _, item := range items {
		for _, a := range r.joiner.lineages[item].allAncestors() {
			into[a.twinKey] = append(into[a.twinKey], item)
		}
	}
}

// eachTwin visits the items in an index that descend from the other versions of item's ancestors, nearest first.
func (r *removals) eachTwin(index map[twinKey][]*resset.Item, item *resset.Item, visit func(other *resset.Item, ours, theirs *ancestor) (done bool)) {
	lineages := r.joiner.lineages
	for _, theirs := range slices.Backward(lineages[item].allAncestors()) {
		for _, other := range index[theirs.twinKey] {
			if ours := lineages[other].twinOf(theirs); ours != nil && other.Entry != item.Entry && visit(other, ours, theirs) {
				return
			}
		}
	}
}

// applyThoseOf deletes from the earlier sides what a side deleted.
func (r *removals) applyThoseOf(side Side) {
	if r == nil {
		return
	}
	var fresh []*resset.Item
	for _, next := range side.Items {
		matches := find(r.set, next)
		r.eachTwin(r.heirs, next, func(held *resset.Item, ours, theirs *ancestor) bool {
			if held.IsNilOrEmpty() {
				return false
			}
			p := pairing{ours.visit, classOfVisit{theirs.visit, theirs.class}}
			soFar, seen := r.merging[p]
			r.merging[p] = (soFar || !seen) && slices.Contains(matches, held)
			if r.merging[p] {
				r.joinedTo[p.later] = ours.visit
			}
			return false
		})
		if len(matches) == 0 {
			fresh = append(fresh, next)
		}
	}
	for _, gone := range side.Deleted {
		r.eachTwin(r.heirs, gone, func(held *resset.Item, ours, theirs *ancestor) bool {
			if !held.IsNilOrEmpty() && len(r.set.WithID(held.Current())) > 0 && r.wouldMerge(ours, theirs, gone) {
				if changedSince(held, ours) {
					r.joiner.warnOfConflict(sideName(held), gone, "change and delete %s", held.ID())
				}
				r.joiner.log.Depart(gone.Entry.Pos, "this deletes a resource of another side")
				held.SetYNode(nil)
				r.set.Changed(held, nil, nil)
			}
			return false
		})
	}
	r.index(r.heirs, fresh)
	r.index(r.deleted, side.Deleted)
}

// forbid reports whether a resource that is new to the layer stays out: an earlier side deleted it,
// and this side left it alone.
func (r *removals) forbid(next *resset.Item) (forbidden bool) {
	if r == nil {
		return false
	}
	r.eachTwin(r.deleted, next, func(gone *resset.Item, ours, theirs *ancestor) bool {
		if !r.wouldMerge(ours, theirs, next) {
			return false
		}
		forbidden = !changedSince(next, theirs)
		if !forbidden {
			r.joiner.warnOfConflict(sideName(gone), next, "delete and change %s", next.ID())
		}
		return true
	})
	if forbidden {
		next.SetYNode(nil)
	}
	return forbidden
}

// wouldMerge goes by what the resource's neighbours do and, if it has none, by the kustomizations.
func (r *removals) wouldMerge(earlier, later *ancestor, item *resset.Item) bool {
	l, kind := r.visit.Layer, item.Current().Kind
	if l.Policy.Outcome(kind, item.Entry.Behavior) != kfile.Merge {
		return false
	}
	for _, visit := range []*resolved.Visit{earlier.visit, r.joinedTo[classOfVisit{earlier.visit, later.class}]} {
		if all, seen := r.merging[pairing{visit, classOfVisit{later.visit, later.class}}]; seen {
			return all
		}
	}
	// Deleting one copy is also how a diamond is built without kgen. A flag must not change that.
	same, certain := resolved.SameNames(earlier.visit, later.visit)
	if !same || !l.AsksToJoin(*item.Entry, kind) {
		return false
	}
	if !certain {
		r.joiner.log.Warn(diag.Errorf(item.Entry.Pos, "one side deletes %s, but the other's copy stays: a transformer or replacement may have renamed one", item.ID()).
			WithHint("delete it in both sides, or in this kustomization"))
	}
	return certain
}
