package join

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kgen/internal/diag"
	"kgen/internal/layer"
	"kgen/internal/merge"
	"kgen/internal/resolved"
	"kgen/internal/value"
	"kgen/phase2/internal/resset"
)

// SharedLayers are the layers that two sides of a diamond both include, each with its first visit.
type SharedLayers map[*layer.Layer]*resolved.Visit

// FindSharedLayers returns the layers that are reached twice below one that lets resources collide.
func FindSharedLayers(root *resolved.Visit) SharedLayers {
	shared, first := SharedLayers{}, map[*layer.Layer]*resolved.Visit{}
	var search func(v *resolved.Visit, belowSources bool)
	search = func(v *resolved.Visit, belowSources bool) {
		switch {
		case !belowSources:
		case first[v.Layer] == nil:
			first[v.Layer] = v
		default:
			shared[v.Layer] = first[v.Layer]
		}
		belowSources = belowSources || joinsSides(v)
		for _, child := range v.Children() {
			search(child, belowSources)
		}
	}
	search(root, false)
	return shared
}

func joinsSides(v *resolved.Visit) bool {
	return v.Layer.AllowsCollisions() || slices.ContainsFunc(v.Components, joinsSides)
}

// Repeats reports whether v is a later visit of a shared layer.
func (s SharedLayers) Repeats(v *resolved.Visit) bool { return s[v.Layer] != nil && s[v.Layer] != v }

// lineage is what a resource has been through that bears on a diamond.
type lineage struct {
	ancestors []*ancestor // nearest last
	// head is its last version in a shared layer or a join of sides.
	head   *merge.Version
	uses   []*use
	copied []copied
	// changes are the fields that later sides have changed in it, in order.
	changes []sideChange
}

type sideChange struct{ field, side string }

// ancestor is a resource as a shared layer built it.
type ancestor struct {
	visit   *resolved.Visit
	twinKey twinKey
	content merge.Object
	uses    []*use
	class   string
	// passing marks a resource that a Component did not make, so each side may have changed it before.
	passing bool
}

// twinKey is equal for the versions of one resource that two visits of a layer build.
type twinKey struct {
	layer *layer.Layer
	ids   string
}

func (j *Joiner) lineageOf(item *resset.Item) *lineage {
	if j.lineages[item] == nil {
		j.lineages[item] = &lineage{}
	}
	return j.lineages[item]
}

func (l *lineage) allAncestors() []*ancestor {
	if l == nil {
		return nil
	}
	return l.ancestors
}

// twinOf returns the other visit's version of a, or nil.
func (l *lineage) twinOf(a *ancestor) *ancestor {
	for _, own := range l.allAncestors() {
		if own.twinKey == a.twinKey && own.visit != a.visit {
			return own
		}
	}
	return nil
}

// Remember notes what a shared layer built. For a Component, before is what it started with.
func (j *Joiner) Remember(v *resolved.Visit, set *resset.Set, before []*resset.Item) {
	if j.shared[v.Layer] == nil {
		return
	}
	passing := map[*resset.Item]bool{}
	for _, item := range before {
		passing[item] = true
	}
	for _, item := range set.Items() {
		content, err := merge.Content(item.Resource)
		if err != nil {
			continue // printing reports it
		}
		var ids strings.Builder
		for _, id := range item.IDs() {
			fmt.Fprintln(&ids, resset.KeyOf(id))
		}
		l := j.lineageOf(item)
		a := &ancestor{v, twinKey{v.Layer, ids.String()}, content, slices.Clone(l.uses), renamingClass(item), passing[item]}
		l.ancestors = append(l.ancestors, a)
		l.head = l.version(content)
		l.head.Identity = a.identity()
		l.head.Change = a.twinKey
		j.ancestorOf[l.head] = a
	}
}

// version returns what the resource has become since its head.
func (l *lineage) version(content merge.Object) *merge.Version {
	if l.head == nil {
		return &merge.Version{Content: content}
	}
	return &merge.Version{Content: content, Parents: []*merge.Version{l.head}}
}

// identity is equal for the ancestors that two sides share. A resource that only passes through a
// Component is shared if it also comes out the same.
func (a *ancestor) identity() any {
	if !a.passing {
		return a.twinKey
	}
	return [2]any{a.twinKey, sha256.Sum256(value.JSON(a.content))}
}

// commonAncestor returns the two sides' versions from the nearest layer that they share, or nil.
func (j *Joiner) commonAncestor(held, next *resset.Item) (ours, theirs *ancestor) {
	for _, theirs := range slices.Backward(j.lineages[next].allAncestors()) {
		ours := j.lineages[held].twinOf(theirs)
		if ours != nil && (!ours.passing && !theirs.passing || merge.Same(ours.content, theirs.content)) {
			return ours, theirs
		}
	}
	return nil, nil
}

// inheritLineage gives held what next has been through, where it has no twin of that.
func (j *Joiner) inheritLineage(held, next *resset.Item) {
	theirs := j.lineages[next]
	if theirs == nil {
		return
	}
	ours := j.lineageOf(held)
	for _, a := range theirs.ancestors {
		if ours.twinOf(a) == nil {
			ours.ancestors = append(ours.ancestors, a)
		}
	}
	ours.addUses(theirs.uses...)
	for _, c := range theirs.copied {
		if !slices.ContainsFunc(ours.copied, c.isBySameStep) {
			ours.copied = append(ours.copied, c)
		}
	}
}

// joinVersions returns the function to call once next is merged into held. The result then descends
// from both, which matters if a further side shares a layer with either.
func (j *Joiner) joinVersions(held, next *resset.Item) (merged func()) {
	if theirs := j.lineages[next]; theirs == nil || theirs.head == nil {
		return func() {}
	}
	versionOf := func(item *resset.Item) *merge.Version {
		content, _ := merge.Content(item.Resource) // printing reports a broken one
		return j.lineageOf(item).version(content)
	}
	parents := []*merge.Version{versionOf(held), versionOf(next)}
	return func() {
		if !held.IsNilOrEmpty() {
			j.lineageOf(held).head = &merge.Version{Content: versionOf(held).Content, Parents: parents}
		}
	}
}

// mergeSides merges next into held three-way.
func (j *Joiner) mergeSides(v *resolved.Visit, set *resset.Set, held, next *resset.Item, ours, theirs *ancestor) error {
	earlier, err := merge.Content(held.Resource)
	if err != nil {
		return err
	}
	later, err := merge.Content(next.Resource)
	if err != nil {
		return err
	}
	l := j.lineageOf(held)
	sides := merge.Sides{Earlier: l.version(earlier), Later: j.lineageOf(next).version(later)}
	sides.Base = func(first, second *merge.Version) merge.Object {
		base, _ := j.commonContent(j.ancestorOf[first], j.ancestorOf[second])
		return base
	}
	joined := merge.ThreeWay(sides, j.listKeys(v, set, held))
	l.head = &merge.Version{Content: joined.Merged, Parents: []*merge.Version{sides.Earlier, sides.Later}}
	_, outdone := j.commonContent(ours, theirs)
	for _, field := range joined.Conflicts {
		if len(j.runs.problems) > 0 { // the build fails, so nobody wins
			break
		}
		j.warnOfConflict(cmp.Or(l.lastToChange(field), sideName(held)), next, "both change %s of %s", field, held.ID())
	}
	for _, field := range joined.Taken {
		l.changes = append(l.changes, sideChange{field, sideName(next)})
	}
	if outdone == ours { // further sides are compared with the version that counts
		l.ancestors = slices.DeleteFunc(l.ancestors, func(a *ancestor) bool { return j.lineages[next].twinOf(a) != nil })
	}
	j.inheritLineage(held, next)
	if outdone != nil && (len(joined.Conflicts) == 0 || merge.Same(ours.content, theirs.content)) { // nothing of its runs is left
		l.uses = slices.DeleteFunc(l.uses, func(u *use) bool { return slices.Contains(outdone.uses, u) })
	}
	if merge.Same(joined.Merged, earlier) {
		return nil
	}
	return merge.SetContent(held.Resource, joined.Merged)
}

// commonContent returns what two sides' versions of a shared layer's resource have in common. An
// override of a config changes what the shared layer itself builds. That is the change of the side
// that made it, so the other side's version is the common one, and is outdone.
func (j *Joiner) commonContent(ours, theirs *ancestor) (common merge.Object, outdone *ancestor) {
	switch oursCounts, theirsCounts := j.runs.whoseCounts(ours, theirs); {
	case oursCounts && theirsCounts:
		return merge.Disputed(ours.content, theirs.content), nil
	case oursCounts:
		return theirs.content, theirs
	case theirsCounts:
		return ours.content, ours
	}
	return ours.content, nil
}

// lastToChange returns the last side that changed a field, or something in or around it, or "".
func (l *lineage) lastToChange(field string) string {
	holds := func(outer, inner string) bool {
		rest, ok := strings.CutPrefix(inner, outer)
		return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
	}
	for _, change := range slices.Backward(l.changes) {
		if holds(change.field, field) || holds(field, change.field) {
			return change.side
		}
	}
	return ""
}

func (j *Joiner) warnOfConflict(earlier string, later *resset.Item, format string, args ...any) {
	j.log.Warn(diag.Errorf(whereAdded(later), "%s and %s %s; the later, %[2]s, wins", earlier, sideName(later), fmt.Sprintf(format, args...)).
		WithHint("make the change in one of them only, or the same in both"))
}

// changedSince ignores names, which both sides give alike.
func changedSince(item *resset.Item, a *ancestor) bool {
	withoutNames := func(content merge.Object) merge.Object {
		metadata, _ := content["metadata"].(merge.Object)
		content, metadata = maps.Clone(content), maps.Clone(metadata)
		delete(metadata, "name")
		delete(metadata, "namespace")
		content["metadata"] = metadata
		return content
	}
	now, err := merge.Content(item.Resource)
	return err != nil || !merge.Same(withoutNames(a.content), withoutNames(now))
}
