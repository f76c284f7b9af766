package join

import (
	"cmp"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"kgen/internal/diag"
	"kgen/internal/kfile"
	"kgen/internal/layer"
	"kgen/internal/merge"
	"kgen/internal/resolved"
	"kgen/internal/secret"
	"kgen/internal/trace"
	"kgen/phase2/internal/resset"
)

// Side is what one entry of resources or sources gave.
type Side struct {
	Entry   *layer.Entry
	Items   []*resset.Item
	Deleted []*resset.Item
	// Waiting are for resources that the entry itself does not have.
	Waiting []Generated
}

func mustExist(e *layer.Entry) bool { return e.Behavior == kfile.Merge || e.Behavior == kfile.Replace }

// Gather adds the sides of a layer to its set, in order. In a Component the set is its includer's.
func (j *Joiner) Gather(v *resolved.Visit, set *resset.Set, sides []Side) {
	removals := j.newRemovals(v, set, sides)
	for _, side := range sides {
		j.GiveUp(v, set, j.Absorb(v, set, side.Waiting))
		for _, item := range slices.Concat(side.Items, side.Deleted) {
			item.Entry = side.Entry
		}
		removals.applyThoseOf(side)
		for _, item := range side.Items {
			j.log.Problem(v, j.admit(v, set, item, removals))
		}
		set.Deleted = append(set.Deleted, side.Deleted...)
	}
}

// find matches by present id or, for merge and replace, as a generator's output is matched.
func find(set *resset.Set, next *resset.Item) []*resset.Item {
	if mustExist(next.Entry) {
		return meantBy(set, next.Current())
	}
	return set.WithID(next.Current())
}

func (j *Joiner) admit(v *resolved.Visit, set *resset.Set, next *resset.Item, removals *removals) error {
	e, id := next.Entry, next.ID()
	matches := find(set, next)
	switch {
	case len(matches) > 1:
		return chooseOne(diag.Errorf(e.Pos, "cannot %s %s: %d resources fit", e.Behavior, id, len(matches)), matches)
	case len(matches) == 1:
		outcome := v.Layer.Policy.Outcome(id.Kind, e.Behavior)
		if outcome == kfile.Fail {
			return collision(matches[0], next, v.Layer.Policy)
		}
		return j.unite(v, set, matches[0], next, outcome)
	case removals.forbid(next):
		j.log.Depart(e.Pos, "this takes over what another side has deleted")
		set.Deleted = append(set.Deleted, next)
	case mustExist(e):
		j.log.LeftOut.Merges = append(j.log.LeftOut.Merges, next.History)
		lenient := map[kfile.Behavior]kfile.Behavior{kfile.Merge: kfile.Upsert, kfile.Replace: kfile.Override}[e.Behavior]
		j.log.Missed(v, diag.Errorf(e.Pos, "cannot %s %s: no such resource is there yet", e.Behavior, id).
			WithNote("%s: defines it", next.Pos).
			WithHint("correct its name or namespace, or use the behavior %s to add what is missing", lenient))
	case e.Behavior == "":
		set.Add(next)
	case e.Behavior == kfile.Upsert && merge.IntoNothing(next.Resource): // there is nothing to delete
	default:
		merge.TakeFilePatterns(next.Resource)
		set.Add(next)
		set.Changed(next, &trace.Step{Action: trace.Merge, Pos: e.Pos, Visit: v, Reads: trace.OwnText}, nil)
	}
	return nil
}

// Settle deals with the resources to which a rename has given one id.
func (j *Joiner) Settle(v *resolved.Visit, set *resset.Set) {
	j.SettleExcept(v, set, func(_, _ *resset.Item) bool { return false })
}

// SettleExcept is Settle at a point where kustomize overlooks some collisions. Those stay for the next call.
func (j *Joiner) SettleExcept(v *resolved.Visit, set *resset.Set, isOverlooked func(a, b *resset.Item) bool) {
	for _, renamed := range set.Renamed() {
		matches := set.WithID(renamed.Current())
		for i := 1; i < len(matches); i++ {
			held, next := matches[0], matches[i]
			outcome := outcomeOfRename(v, next)
			switch {
			case outcome != kfile.Fail:
				set.Remove(next)
				j.log.Problem(v, j.unite(v, set, held, next, outcome))
			case isOverlooked(held, next):
				set.KeepRenamed(renamed)
			default:
				set.Remove(next)
				j.log.Problem(v, collisionByRename(renamed.RenamedBy, held, next))
			}
		}
	}
}

// outcomeOfRename lets a Component's includer decide where the Component has no rule of its own.
func outcomeOfRename(v *resolved.Visit, next *resset.Item) kfile.Behavior {
	var behavior kfile.Behavior
	if cameThrough(next, v) {
		behavior = next.Entry.Behavior
	}
	kind, own := next.Current().Kind, v.Layer.File.OnCollision.Over(kfile.Policy{})
	if v.Includer() != v && cmp.Or(own.ForKind(kind), behavior, own.Default) == "" {
		return outcomeOfRename(v.Parent, next)
	}
	return v.Layer.Policy.Outcome(kind, behavior)
}

// unite merges next into held, or puts it in its place.
func (j *Joiner) unite(v *resolved.Visit, set *resset.Set, held, next *resset.Item, outcome kfile.Behavior) (err error) {
	pos := whereAdded(next)
	defer diag.Recover(pos, &err)
	j.log.Depart(pos, "this joins two resources that have one id")
	patterns := merge.TakeFilePatterns(next.Resource)
	ours, theirs := j.commonAncestor(held, next)
	j.runs.meet(j.lineages[held], j.lineages[next], ours, theirs, pos)
	switch {
	case outcome == kfile.Replace:
		err = merge.Replace(held.Resource, next.Resource)
		j.lineages[held] = j.lineages[next]
	case ours != nil:
		copies := j.copiedByOneSide(held, next)
		err = j.mergeSides(v, set, held, next, ours, theirs)
		j.warnOfStaleCopies(held, copies, pos)
	default:
		if err := merge.Files(held.Resource, next.Resource, patterns); err != nil {
			return fileProblem(err, next.Pos, held, nil)
		}
		merged := j.joinVersions(held, next)
		err = j.MergeInto(v, set, held, next.Resource, next.Pos)
		merged()
		j.dropOverwrittenUses(held, next)
		j.inheritLineage(held, next)
	}
	if err != nil {
		return diag.Errorf(pos, "cannot join two versions of %s: %s", next.ID(), j.log.Scrub(err)).
			WithNote("%s: defines the later one", next.Pos).WithHint("give each field the same type in both")
	}
	if !held.IsNilOrEmpty() {
		inheritNames(held, next)
	}
	set.Changed(held, &trace.Step{Action: string(outcome), Detail: "of " + sideName(next), Pos: pos, Visit: v, Reads: trace.OwnText}, next)
	return nil
}

func whereAdded(item *resset.Item) diag.Pos {
	if item.Entry == nil {
		return item.Pos
	}
	return item.Entry.Pos
}

func sideName(item *resset.Item) string {
	if item.Entry == nil {
		return item.Pos.File
	}
	return item.Entry.Name()
}

// inheritNames lets references and vars that meant the absorbed resource find the one that stays.
func inheritNames(kept, absorbed *resset.Item) {
	for _, name := range absorbed.GetRefVarNames() {
		kept.AppendRefVarName(types.Var{Name: name})
	}
	name, namespace, kind := kept.GetName(), kept.GetNamespace(), kept.GetKind()
	for _, id := range absorbed.PrevIds() {
		if slices.ContainsFunc(append(kept.PrevIds(), kept.CurId()), id.Equals) {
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

func collision(held, next *resset.Item, policy kfile.Policy) error {
	id := next.ID()
	problem := diag.Errorf(next.Entry.Pos, "%s is already there: two resources have the same id", id).
		WithNote("%s: defines the first, through %s", held.Pos, whereAdded(held)).
		WithNote("%s: defines the second", next.Pos)
	if policy.ForKind(id.Kind) == kfile.Fail {
		return problem.WithHint("a collision rule forbids this for the kind %s; remove one of the two, or the rule", id.Kind)
	}
	return problem.WithHint("write the entry as `{source: %s, behavior: upsert}` to merge them, or use the behavior merge, replace or override, or onCollision", secret.HideInAddresses(next.Entry.Path))
}

// collisionByRename has kustomize's words in it, which people search for.
func collisionByRename(by *trace.Step, held, next *resset.Item) error {
	problem := diag.Errorf(by.Pos, "this gives a resource an already registered id: %s", next.ID())
	if by.Action == "namespace" || by.Action == "NamespaceTransformer" {
		problem.Message = "namespace transformation produces ID conflict: two resources become " + next.ID().String()
	}
	problem = problem.WithNote("%s: defines the first, as %s", held.Pos, resset.IDOf(held.Original())).
		WithNote("%s: defines the second, as %s", next.Pos, resset.IDOf(next.Original()))
	if by.Action == "namespace" && by.Visit != nil && by.Visit.Layer.IsComponent() && !cameThrough(held, by.Visit) && cameThrough(next, by.Visit) {
		return problem.WithHint("a Component's namespace also moves all that came before it; " +
			"put its resources and its namespace into a plain kustomization, and list that under the Component's resources")
	}
	return problem.WithHint("rename or remove one of them, or let them merge with `onCollision: {kinds: {%s: merge}}`", next.ID().Kind)
}

// cameThrough reports whether an entry of a visit's own has brought a resource.
func cameThrough(item *resset.Item, v *resolved.Visit) bool {
	return item.Entry != nil && slices.ContainsFunc(v.Layer.Resources, func(e layer.Entry) bool { return e.Entry == item.Entry.Entry })
}
