// Package assemble walks the layers of a plan in kustomize's order, and gives the finished resources.
//
// [Prepare] turns each layer's fields into steps, and so finds every mistake in them before a plugin
// starts. [Recipe.Build] then makes the walk, in walk.go, and one last pass, in finish.go. Every
// transformer, filter and hash that the steps call is kustomize's own.
package assemble

import (
	"context"
	"slices"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"kgen/internal/diag"
	"kgen/internal/resolved"
	"kgen/internal/schema"
	"kgen/internal/trace"
	"kgen/phase2/internal/fieldspecs"
	"kgen/phase2/internal/generate"
	"kgen/phase2/internal/join"
	"kgen/phase2/internal/origin"
	"kgen/phase2/internal/plugin"
	"kgen/phase2/internal/report"
	"kgen/phase2/internal/resset"
)

// Options say what may run, and what is wanted.
type Options struct {
	Plugins plugin.Options
	Keyless bool
	Runner  *plugin.Runner
	Origins origin.Origins
	// Print gets what programs say, masked.
	Print func(text string)

	Reorder        krusty.ReorderOption
	ManagedByLabel bool
	Trace          bool
}

// Recipe is the steps of one plan.
type Recipe struct {
	// Programs are the paths of the transformer and validator plugins.
	Programs []string
	// NotRun are the transformers and validators that a keyless build goes without.
	NotRun []*resolved.Config

	root    *resolved.Visit
	options Options
	log     *report.Log

	transformers, validators map[*resolved.Visit][]*step
	specs                    *fieldspecs.Config // of the whole tree
	shared                   join.SharedLayers
	vars                     map[string]declaredVar
	ownSchema                bool
}

// step is one transformer of one visit.
type step struct {
	trace.Step
	origin      *resource.Origin // for buildMetadata
	transformer transformer
}

// transformer changes some of the resources of a set. It reports to the walk's log the problems after
// which the build can go on, and returns any other.
type transformer interface {
	transform(w *walk, s *step, set *resset.Set) error
}

// Prepare works out the steps of a plan. Problems go to log.
func Prepare(root *resolved.Visit, options Options, log *report.Log) *Recipe {
	r := &Recipe{
		root: root, options: options, log: log,
		transformers: map[*resolved.Visit][]*step{}, validators: map[*resolved.Visit][]*step{},
		shared: join.FindSharedLayers(root), vars: map[string]declaredVar{},
	}
	r.specs = r.prepareLayer(root, nil, &layerSpecs{})
	log.Problem(root, checkSortOptions(root.Layer.File))
	return r
}

// CheckPatches reports the mistakes that kustomize notices only when a resource comes their way.
// That is for a build that would otherwise start a plugin first.
func (r *Recipe) CheckPatches() {
	for v := range r.root.All() {
		for _, p := range v.Patches {
			for _, problem := range p.CertainFailures() {
				r.log.Problem(v, problem)
			}
		}
	}
}

// Output is a finished build.
type Output struct {
	Items []*resset.Item
	// Assigned says of each --set whether it found a resource.
	Assigned []bool
	Trace    *trace.Build // nil unless it was asked for
}

// Build makes the finished resources.
func (r *Recipe) Build(ctx context.Context, generated *generate.Batch) (Output, error) {
	w, items, err := r.walk(ctx, generated, (*walk).finish)
	if err != nil {
		return Output{}, err
	}
	output := Output{Items: items, Trace: w.trace}
	for _, found := range w.assignedTo {
		output.Assigned = append(output.Assigned, len(found) > 0)
	}
	return output, nil
}

// BuildAsBase makes the resources as a layer above would get them: before names are hashed,
// references fixed or local configs dropped. In a trace, each has only its History.
func (r *Recipe) BuildAsBase(ctx context.Context, generated *generate.Batch) (Output, error) {
	w, items, err := r.walk(ctx, generated, func(w *walk, set *resset.Set) ([]*resset.Item, error) {
		w.joiner.Settle(r.root, set)
		w.joiner.CheckRuns(r.root, set.Items())
		return set.Items(), nil
	})
	for i := 0; w.trace != nil && i < len(items); i++ {
		w.trace.Resources = append(w.trace.Resources, &trace.Resource{History: items[i].History})
	}
	return Output{Items: items, Trace: w.trace}, err
}

// Preview returns the source of each of the plan's feeds, by its number. One that is not found is nil.
func (r *Recipe) Preview(ctx context.Context, generated *generate.Batch) ([]*resource.Resource, error) {
	w, _, err := r.walk(ctx, generated, func(*walk, *resset.Set) ([]*resset.Item, error) { return nil, nil })
	return w.sources, err
}

func (r *Recipe) walk(ctx context.Context, generated *generate.Batch, end func(*walk, *resset.Set) ([]*resset.Item, error)) (w *walk, items []*resset.Item, err error) {
	hold := schema.Share
	if r.ownSchema {
		hold = schema.Alone
	}
	defer hold()()
	w = newWalk(ctx, r, generated)
	defer diag.Recover(r.root.Layer.File.Pos(), &err)

	top := &gathered{set: &resset.Set{}}
	if err = w.layer(r.root, top); err == nil && r.log.Err() == nil {
		items, err = end(w, top.set)
	}
	if ctx.Err() != nil {
		return w, nil, context.Cause(ctx)
	}
	if problems := r.log.Err(); problems != nil {
		return w, nil, problems // whatever stopped the walk after these may only follow from them
	}
	return w, items, err
}

func hasBuildMetadata(k *types.Kustomization, option string) bool {
	return slices.Contains(k.BuildMetadata, option)
}
