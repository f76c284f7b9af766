package phase1

import (
	"errors"
	"slices"

	"sigs.k8s.io/kustomize/api/resource"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/jsonptr"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/trace"
	"kgen/overlay"
)

// BuildConfigs builds what phase one must see: a directory that is listed under generators,
// transformers or validators, or the resources from which replacements copy into configs. The
// function may add to the plan's Inputs, Warnings and Trace. The method Configs of phase2.Builder
// makes one.
type BuildConfigs func(*Plan) ([]*resource.Resource, error)

// ErrNeedsPlugin is how a BuildConfigs declines to start a plugin. The plan then has a warning in
// place of that directory's configs.
var ErrNeedsPlugin = errors.New("a plugin must run first")

// Plan is a tree whose configs are final.
type Plan struct {
	// Root is for kgen's other packages. Its type may change in any release.
	Root *resolved.Visit
	// Inputs are the tree's, and the files and directories that its configs and charts name.
	Inputs []string
	// Warnings are the tree's, and the near misses of patches and redeclarations.
	Warnings []error
	// Misfits has, for each of overlay.Options.Set, an error if it is sure to fit nothing here, and
	// else nil. That does not fail the plan, since it may fit another tree.
	Misfits []error
	// Trace is for kgen's other packages. Its type may change in any release. In the plan of a
	// directory of configs, it tells how each came about.
	Trace *trace.Build
}

// Resolve runs phase one. The error joins every problem that was found. With an error the Plan has
// no Root, but still has its Inputs.
func Resolve(tree *overlay.Tree, build BuildConfigs) (*Plan, error) {
	// A replacement's source depends on what higher layers do to the configs below it, so a tree
	// whose replacements reach configs takes a pass to find the sources, and another to use them.
	const mostPasses = 10
	learned := newLearned()
	r := resolveOnce(tree, build, learned)
	for pass := 1; r.learnSources(); pass++ {
		if pass == mostPasses {
			r.problems = []error{r.circularReplacements()}
			break
		}
		r = resolveOnce(tree, build, learned)
	}
	plan := r.plan
	slices.Sort(plan.Inputs)
	plan.Inputs = slices.Compact(plan.Inputs)
	if len(r.problems) > 0 {
		return plan, errors.Join(append(r.problems, tree.Root.BrokenFiles()...)...)
	}
	plan.Root = r.root
	return plan, nil
}

// resolver is one pass over a tree.
type resolver struct {
	tree    *overlay.Tree
	build   BuildConfigs
	learned *learned

	root     *resolved.Visit
	plan     *Plan
	problems []error

	numbers  map[*resolved.Visit]int // the same in every pass
	declared []*config               // in the order of declaration
	feeds    []feed
	misses   []miss
	hits     map[*layer.Patch]bool
	unseen   bool
	inFiles  map[*layer.Layer]map[string][]layer.ID // the resources in and below a layer, by kind

	idleTargets []idleTarget
	usedTargets map[targetKey]bool
}

func resolveOnce(tree *overlay.Tree, build BuildConfigs, learned *learned) *resolver {
	r := &resolver{
		tree: tree, build: build, learned: learned,
		root:    &resolved.Visit{Layer: tree.Root},
		plan:    &Plan{Inputs: slices.Clone(tree.Inputs), Warnings: slices.Clone(tree.Warnings)},
		numbers: map[*resolved.Visit]int{}, hits: map[*layer.Patch]bool{}, inFiles: map[*layer.Layer]map[string][]layer.ID{},
		usedTargets: map[targetKey]bool{},
	}
	r.assign(r.visit(r.root, nil))
	r.reportNearMisses()
	for _, c := range r.declared {
		r.check(c.visit, r.finish(c))
	}
	return r
}

func (r *resolver) check(v *resolved.Visit, err error) bool {
	r.problems = append(r.problems, v.LocateAll(err)...)
	return err == nil
}

func (r *resolver) warn(warning *diag.Error) { r.plan.Warnings = append(r.plan.Warnings, warning) }

// use notes an input. For a directory, that includes what its symlinks lead to.
func (r *resolver) use(writer files.Root, path string) {
	if inputs := writer.Inputs(path); len(inputs) > 0 {
		r.plan.Inputs = append(append(r.plan.Inputs, inputs...), writer.Disk.LinkedFrom(writer.Join(path))...)
	}
}

// visit resolves a layer from the bottom up, and returns the configs that higher layers can change.
// A Component starts with its includer's.
func (r *resolver) visit(v *resolved.Visit, configs []*config) []*config {
	l := v.Layer
	r.numbers[v] = len(r.numbers)
	v.Configs, v.Unseen = map[layer.Role][]*resolved.Config{}, len(l.Unfetched) > 0
	for _, absent := range diag.Split(l.Unfetched...) {
		r.unseen = true
		r.warn(absent.Because(resolved.ErrLeftOut))
	}
	sides := newDiamond(l, configs)
	for _, e := range l.Resources {
		if e.Layer == nil {
			v.Resources = append(v.Resources, nil)
			continue
		}
		base := &resolved.Visit{Layer: e.Layer, Parent: v, Entry: e}
		v.Resources = append(v.Resources, base)
		configs = append(configs, sides.join(e, r.visit(base, nil), r.warn)...)
	}

	charts, waiting := r.declareCharts(v, configs)
	own := r.declareConfigs(v, &configIndex{all: configs})
	configs = append(append(configs, charts...), own...)
	for _, e := range l.Components {
		if e.Layer != nil {
			component := &resolved.Visit{Layer: e.Layer, Parent: v, Entry: e}
			v.Components = append(v.Components, component)
			configs = r.visit(component, configs)
		}
	}
	configs = append(configs, r.declareLate(v, waiting, configs)...)

	r.applyPatches(v, &configIndex{all: configs})
	v.Replacements = r.replace(v, l.Replacements, configs)
	for _, c := range own {
		r.replaceByTransformer(c, configs)
	}
	v.MayRename = mayRename(v, own)
	return configs
}

func (r *resolver) applyPatches(v *resolved.Visit, configs *configIndex) {
	for _, p := range v.Layer.Patches {
		r.warnOfIdlePatch(p, configs.all)
		left, err := r.patch(v, p, configs)
		r.hits[p] = r.hits[p] || left.HitsConfig
		if r.check(v, err) && (len(left.Docs) > 0 || !left.HitsConfig || p.Target != nil) {
			v.Patches = append(v.Patches, left)
		}
		if errors.Is(err, jsonptr.ErrTooMuchCopied) {
			return // the patches after this one would each be slow to fail
		}
	}
}
