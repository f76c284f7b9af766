package workspace

import (
	"context"
	"path/filepath"
	"slices"

	"kgen/cmd/kgen/internal/output"
	"kgen/internal/parallel"
	"kgen/phase1"
	"kgen/phase2"
)

// Plans runs phase one for each directory, and starts no plugin. The plan of a broken one has only
// its inputs; building it reports the error.
func (w *Workspace) Plans(ctx context.Context, dirs []string) []*phase1.Plan {
	buildConfigs := phase2.NewBuilder(phase2.Options{Keyless: true}).Configs(ctx)
	plans := make([]*phase1.Plan, len(dirs))
	parallel.Each(dirs, func(i int, dir string) { plans[i] = w.plan(ctx, dir, buildConfigs) })
	return plans
}

func (w *Workspace) plan(ctx context.Context, dir string, buildConfigs phase1.BuildConfigs) *phase1.Plan {
	tree, err := w.Reader.LoadContext(ctx, dir)
	if err != nil {
		return &phase1.Plan{Inputs: tree.Inputs}
	}
	plan, _ := phase1.Resolve(tree, buildConfigs)
	return plan
}

// Reached returns the directories whose builds read a part of the change, or would if it existed.
func (w *Workspace) Reached(ctx context.Context, change *Change, dirs []string) []string {
	reached, _ := w.reachedWithInputs(ctx, change, dirs)
	return reached
}

func (w *Workspace) reaches(change *Change, plan *phase1.Plan) bool {
	return change.Reaches(plan.Inputs) || w.MayRead != nil && change.Reaches(w.MayRead(plan))
}

func (w *Workspace) reachedWithInputs(ctx context.Context, change *Change, dirs []string) (reached []string, inputs [][]string) {
	if len(change.paths) == 0 {
		return nil, nil
	}
	for i, plan := range w.Plans(ctx, dirs) {
		if w.reaches(change, plan) {
			reached = append(reached, dirs[i])
			inputs = append(inputs, plan.Inputs)
		}
	}
	return reached, inputs
}

// Affected returns what to check after a change: the targets in dir/... that read it, and for a
// path that none of them reads, the other kustomizations and Components that do. unread are the
// paths left over.
func (w *Workspace) Affected(ctx context.Context, dir string, change *Change) (affected, unread []string, err error) {
	targets, err := w.Targets(dir)
	if err != nil {
		return nil, nil, err
	}
	affected, inputs := w.reachedWithInputs(ctx, change, targets)
	if w.Settings.Dir != "" && change.Reaches([]string{filepath.Join(w.Settings.Dir, SettingsFile)}) {
		affected = targets // any of them may be new to the list
	}
	rest := change.without(inputs)
	if len(rest.paths) == 0 {
		return affected, nil, nil
	}
	others, inputs := w.reachedWithInputs(ctx, rest, w.others(dir, targets, rest))
	return slices.Concat(affected, outermost(others, inputs)), rest.without(inputs).paths, nil
}

// outermost drops each directory that another one includes, since a base need not build alone.
// A Component is not built, so it stands for none. Of those in a cycle, all stay.
func outermost(dirs []string, inputs [][]string) (kept []string) {
	ownFiles, isComponent := make([]string, len(dirs)), make([]bool, len(dirs))
	for i, dir := range dirs {
		ownFiles[i], isComponent[i] = kustomizationFile(output.Resolve(dir)), IsComponent(dir)
	}
	includes := func(outer, inner int) bool {
		return !isComponent[outer] && slices.Contains(inputs[outer], ownFiles[inner])
	}
	for i, dir := range dirs {
		included := false
		for other := range dirs {
			included = included || includes(other, i) && !includes(i, other)
		}
		if !included {
			kept = append(kept, dir)
		}
	}
	return kept
}
