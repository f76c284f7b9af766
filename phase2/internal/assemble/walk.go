package assemble

import (
	"context"
	"slices"

	"kgen/internal/diag"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/schema"
	"kgen/internal/trace"
	"kgen/phase2/internal/generate"
	"kgen/phase2/internal/join"
	"kgen/phase2/internal/report"
	"kgen/phase2/internal/resset"
)

// walk is one pass over the layers.
type walk struct {
	ctx       context.Context
	recipe    *Recipe
	generated *generate.Batch
	joiner    *join.Joiner
	log       *report.Log
	trace     *trace.Build // nil unless the build is traced

	assignedTo []map[*resset.Item]bool   // for each --set
	varTargets map[*resset.Item]diag.Pos // what the vars of a shared layer's later visits refer to

	copies []*copying // in the order in which they were made
	// finals are the values with which the last walk left the sources of late copies.
	finals map[*resolved.Replacement]*reading
	// isRehearsal is set for a walk that only looks for those values, and so starts no plugin.
	isRehearsal bool
}

func newWalk(ctx context.Context, r *Recipe, generated *generate.Batch) *walk {
	w := &walk{
		ctx: ctx, recipe: r, generated: generated, log: r.log,
		joiner:     join.New(r.root, r.shared, generated, r.ownSchema, r.log),
		assignedTo: make([]map[*resset.Item]bool, len(r.root.Assignments)), varTargets: map[*resset.Item]diag.Pos{},
	}
	if r.options.Trace {
		w.trace = &trace.Build{Root: r.root, Keyless: r.options.Keyless, LeftOut: &r.log.LeftOut, Secrets: r.log.Secrets}
	}
	return w
}

// gathered is what a layer has so far.
type gathered struct {
	set *resset.Set
	// waiting are generated resources that have not yet found the one to merge into or replace.
	waiting []join.Generated
}

// ending finishes the resources of the top layer.
type ending func(*walk, *resset.Set) ([]*resset.Item, error)

// all walks every layer, and then has end finish the resources.
func (w *walk) all(end ending) (items []*resset.Item, err error) {
	root := w.recipe.root
	hold := schema.Share
	if w.recipe.ownSchema {
		hold = schema.Alone
	}
	defer hold()()
	defer diag.Recover(root.Layer.File.Pos(), &err)
	top := &gathered{set: &resset.Set{}}
	if err := w.useSchema(root.SchemaBefore(), top.set); err != nil {
		return nil, err
	}
	if err = w.layer(root, top); err == nil && w.log.Err() == nil {
		items, err = end(w, top.set)
	}
	w.followCopies(top.set, err == nil && w.log.Err() == nil)
	if w.ctx.Err() != nil {
		return nil, context.Cause(w.ctx)
	}
	if problems := w.log.Err(); problems != nil {
		return nil, problems // whatever stopped the walk after these may only follow from them
	}
	return items, err
}

// layer builds one visit into g, which for a Component is its includer's.
func (w *walk) layer(v *resolved.Visit, g *gathered) error {
	if err := w.useSchema(v.Layer, g.set); err != nil {
		return v.Locate(err)
	}
	before := g.set.Items()
	if err := w.gather(v, g.set); err != nil {
		return err
	}
	if err := w.useSchemaOfConfigs(v, layer.Generator, g.set); err != nil {
		return err
	}
	for _, generator := range w.generated.Generators[v] {
		output, err := w.copyOutput(generator)
		if err != nil {
			return v.Locate(err)
		}
		g.waiting = w.joiner.Absorb(v, g.set, append(g.waiting, output...))
		g.waiting = w.joiner.Absorb(v, g.set, g.waiting) // an earlier one may be for what that added
	}

	// What is still waiting may be for a Component's resource, and comes after all of them.
	own := g.waiting
	g.waiting = nil
	for _, component := range v.Components {
		if err := w.layer(component, g); err != nil {
			return err
		}
	}
	g.waiting = w.joiner.Absorb(v, g.set, append(g.waiting, own...))

	if err := w.useSchemaOfConfigs(v, layer.Transformer, g.set); err != nil {
		return err
	}
	if err := w.transform(v, g); err != nil {
		return v.Locate(err)
	}
	if err := w.useSchemaOfConfigs(v, layer.Validator, g.set); err != nil {
		return err
	}
	for _, s := range w.recipe.validators[v] {
		if err := w.validate(s, g.set); err != nil {
			return v.Locate(err)
		}
	}
	w.bindVars(v, g.set)
	if v.Parent != nil { // at the top, a hash may yet tell two resources apart
		w.joiner.Settle(v, g.set)
		w.joiner.Remember(v, g.set, before)
	}
	return nil
}

// gather builds each of a layer's resources by itself, and then joins them.
func (w *walk) gather(v *resolved.Visit, set *resset.Set) error {
	sides := make([]join.Side, len(v.Resources))
	for i, base := range v.Resources {
		side := &sides[i]
		side.Entry = &v.Layer.Resources[i]
		if base == nil {
			var err error
			if side.Items, err = w.readFile(v, *side.Entry); err != nil {
				return v.Locate(err)
			}
			continue
		}
		below := &gathered{set: &resset.Set{}}
		if err := w.layer(base, below); err != nil {
			return err
		}
		side.Items, side.Deleted, side.Waiting = below.set.Items(), below.set.Deleted, below.waiting
	}
	if w.recipe.ownSchema { // a base's schema may have made some kinds cluster-scoped
		rereadIDs(v.Layer, set)
		for _, side := range sides {
			resset.RereadIDs(side.Items)
		}
	}
	w.joiner.Gather(v, set, sides)
	return context.Cause(w.ctx)
}

// transform runs a layer's transformers. What is waiting for a higher layer goes through them too,
// so that it arrives with this layer's namespace and patches.
func (w *walk) transform(v *resolved.Visit, g *gathered) error {
	if v.Parent == nil {
		w.joiner.GiveUp(v, g.set, g.waiting)
		g.waiting = nil
	}
	for _, generated := range g.waiting {
		g.set.Add(generated.Item)
	}
	for _, s := range w.recipe.transformers[v] {
		if err := w.run(s, g.set); err != nil {
			return err
		}
	}
	g.waiting = slices.DeleteFunc(g.waiting, func(generated join.Generated) bool { return generated.Item.IsNilOrEmpty() })
	for _, generated := range g.waiting {
		if !g.set.Has(generated.Item) { // a plugin renamed or dropped it
			w.joiner.GiveUp(v, g.set, []join.Generated{generated})
		}
		g.set.Remove(generated.Item)
	}
	return nil
}

// run applies one transformer.
func (w *walk) run(s *step, set *resset.Set) (err error) {
	defer diag.Recover(s.Pos, &err)
	if err := context.Cause(w.ctx); err != nil {
		return err
	}
	w.lookUpConfig(s.Config)
	w.noteStep(&s.Step)
	if err := s.transformer.transform(w, s, set); err != nil || s.origin == nil {
		return err
	}
	for _, item := range set.Items() {
		if err := kust.Only(item.Resource).AddTransformerAnnotation(s.origin); err != nil {
			return w.failedOn(&s.Step, item, err)
		}
	}
	return nil
}

func (w *walk) noteStep(s *trace.Step) {
	if w.trace != nil {
		w.trace.Steps = append(w.trace.Steps, s)
	}
}
