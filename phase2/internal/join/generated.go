package join

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"kgen/internal/diag"
	"kgen/internal/kfile"
	"kgen/internal/kust"
	"kgen/internal/merge"
	"kgen/internal/resolved"
	"kgen/internal/trace"
	"kgen/phase2/internal/generate"
	"kgen/phase2/internal/resset"
)

// Generated is a resource that a generator made, and that is not in a set yet.
type Generated struct {
	By   *generate.Generator
	Item *resset.Item
	// hasWaited is set once it has failed to find the resource that it is for.
	hasWaited bool
}

func (g Generated) changesAnother() bool {
	return g.Item.Behavior() == types.BehaviorMerge || g.Item.Behavior() == types.BehaviorReplace
}

// Absorb adds generated resources to a set, or merges them into it, in order. It returns those that
// are for a resource that is not there yet.
func (j *Joiner) Absorb(v *resolved.Visit, set *resset.Set, all []Generated) (waiting []Generated) {
	for _, g := range all {
		if !j.absorb(v, set, g) {
			g.hasWaited = true
			waiting = append(waiting, g)
		}
	}
	return waiting
}

// GiveUp reports the resources that never found the one that they are for.
func (j *Joiner) GiveUp(v *resolved.Visit, set *resset.Set, waiting []Generated) {
	for _, g := range waiting {
		id := g.Item.ID()
		j.log.LeftOut.Merges = append(j.log.LeftOut.Merges, g.Item.History)
		problem := resset.WithItems(g.By.Errorf("cannot %s %s: no such resource exists", g.Item.Behavior(), id), set.NearMatches(id)).
			WithHint("correct its name or namespace, or remove its behavior to create it")
		j.log.Missed(v, diag.At(g.By.Pos, g.By.Visit.Locate(problem)))
	}
}

func (j *Joiner) absorb(v *resolved.Visit, set *resset.Set, g Generated) (done bool) {
	by, item := g.By, g.Item
	id, behavior := item.ID(), item.Behavior()
	if id.Key() == by.Key() && len(by.Overrides) > 0 {
		j.log.Warn(by.Errorf("generates a resource with its config's identity, and a patch with no target reaches only the config").
			WithHint("give the config another name"))
	}
	matches := set.EverWithID(item.Current())
	if g.changesAnother() {
		matches = meantBy(set, item.Current())
	}
	if g.changesAnother() && len(matches) == 0 && item.Current().Name != item.Original().Name { // it waited, and got its layer's prefix
		written := item.Current()
		written.Name = item.Original().Name
		matches = meantBy(set, written)
	}
	switch {
	case by.Chart != nil && !g.changesAnother() && len(set.WithID(item.Current())) > 0:
		j.log.Problem(by.Visit, j.collide(v, set, g))
	case !g.changesAnother() && len(matches) > 0:
		hint := "rename one, or annotate the generated one `" + kust.Behavior + ": merge` or `replace`"
		if by.Builtin() && by.Chart == nil {
			hint = "rename one, or give the generator `behavior: merge` or `replace`"
		}
		j.log.Problem(by.Visit, resset.WithItems(by.Errorf("generates %s, which is already there", id), matches).WithHint("%s", hint))
	case len(matches) > 1:
		j.log.Problem(by.Visit, chooseOne(by.Errorf("cannot %s %s: %d resources fit", behavior, id, len(matches)), matches))
	case len(matches) == 1:
		if g.hasWaited || !matches[0].Had(item.Current().Equals) {
			j.log.Depart(by.Pos, "this finds the resource that it is for where kustomize does not look")
		}
		j.log.Problem(by.Visit, j.change(v, set, matches[0], g))
	case !g.changesAnother() || behavior == types.BehaviorReplace && len(by.Overrides) > 0:
		if g.changesAnother() && !j.log.LeftOut.MayLackResourcesIn(v) {
			j.log.Depart(by.Pos, "this generates a replacement for a resource that is not there")
		}
		if by.Chart == nil && !by.Builtin() && merge.TakeFilePatterns(item.Resource) != nil {
			j.log.DepartSilently(by.Pos, "this generates a resource with the annotation "+merge.FilesAnnotation)
		}
		set.Add(item)
		set.Changed(item, &trace.Step{Pos: by.Pos, Reads: trace.OwnText}, nil)
		j.noteOutput(item, by.Config)
	default:
		return false
	}
	return true
}

// collide is for a chart's resource whose id is there already. A chart cannot say what it wants then.
func (j *Joiner) collide(v *resolved.Visit, set *resset.Set, g Generated) error {
	id, held := g.Item.ID(), set.WithID(g.Item.Current())[:1]
	outcome := outcomeOfRename(v, g.Item)
	if outcome == kfile.Fail {
		return resset.WithItems(g.By.Errorf("generates %s, which is already there", id), held).
			WithHint("rename one, or let them merge with `onCollision: {kinds: {%s: merge}}` in %s", id.Kind, v.Layer.File.Pos().File)
	}
	j.noteOutput(g.Item, g.By.Config)
	return j.unite(v, set, held[0], g.Item, outcome)
}

// change merges a generated resource into old, or puts it in its place.
func (j *Joiner) change(v *resolved.Visit, set *resset.Set, old *resset.Item, g Generated) (err error) {
	by, item, behavior := g.By, g.Item, g.Item.Behavior()
	defer diag.Recover(by.Pos, &err)
	patterns := slices.Concat(by.MergeFiles, merge.TakeFilePatterns(item.Resource))
	if len(patterns) > 0 {
		j.log.DepartSilently(by.Pos, "this merges the files inside a resource")
	}
	if behavior == types.BehaviorMerge {
		if err := merge.Files(old.Resource, item.Resource, patterns); err != nil {
			return fileProblem(err, by.Pos, old, by.FileOfKey)
		}
	}
	switch {
	case by.Builtin():
		err = absorbAsKustomize(old, item)
	case behavior == types.BehaviorReplace:
		err = item.CopyMergeMetaDataFieldsFrom(old.Resource)
		old.RNode = item.RNode
	default:
		err = j.mergeOutput(v, set, old, g)
	}
	if err != nil {
		return by.Errorf("cannot %s %s: %s", behavior, item.ID(), j.log.Scrub(err)).
			WithHint("give each field the type that it has in the existing resource")
	}
	step := &trace.Step{Action: behavior.String(), Detail: fmt.Sprint("by ", by.ID), Pos: by.Pos, Visit: by.Visit, Config: by.Config, Reads: trace.OwnText}
	set.Changed(old, step, item)
	j.noteOutput(old, by.Config)
	return nil
}

// mergeOutput is kgen's own merge, for what a plugin has generated.
func (j *Joiner) mergeOutput(v *resolved.Visit, set *resset.Set, old *resset.Item, g Generated) error {
	isTraced := old.History != nil
	var byKustomize merge.Object
	if isTraced {
		byKustomize = mergedByKustomize(old, g.Item)
	}
	err := j.MergeInto(v, set, old, g.Item.Resource, g.By.Pos)
	if err == nil && !g.Item.NeedHashSuffix() && !old.IsNilOrEmpty() {
		err = merge.DropHash(old.Resource)
	}
	if err != nil || !isTraced {
		return err
	}
	if byKgen, _ := merge.Content(old.Resource); !reflect.DeepEqual(byKgen, byKustomize) {
		j.log.DepartSilently(g.By.Pos, "kustomize would merge what this generates into its "+g.Item.Current().Kind+" differently")
	}
	return nil
}

// mergedByKustomize changes neither resource. It returns nil if kustomize would fail.
func mergedByKustomize(old, item *resset.Item) (content merge.Object) {
	var err error
	defer diag.Recover(item.Pos, &err)
	merged := resset.NewItem(old.DeepCopy(), old.Pos)
	if absorbAsKustomize(merged, resset.NewItem(item.DeepCopy(), item.Pos)) == nil {
		content, _ = merge.Content(merged.Resource)
	}
	return content
}

// absorbAsKustomize is for kustomize's own generators, which keep kustomize's rules.
func absorbAsKustomize(old, item *resset.Item) error {
	if !old.Had(item.Current().Equals) { // it was found without its namespace
		if err := errors.Join(item.SetName(old.GetName()), item.SetNamespace(old.GetNamespace())); err != nil {
			return err
		}
	}
	only := kust.Only(old.Resource)
	if err := only.AbsorbAll(kust.Only(item.Resource)); err != nil {
		return err
	}
	old.RNode = only.GetByIndex(0).RNode
	return nil
}
