package phase1

import (
	"errors"
	"slices"

	"sigs.k8s.io/kustomize/api/resource"

	"kgen/internal/diag"
	"kgen/internal/jsonptr"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/overlay"
)

// BuildConfigs builds a directory that is listed under generators, transformers or validators.
// Each resource must carry its origin, counted from that directory. The function may add to the
// plan's Inputs and Warnings. The method Configs of phase2.Builder makes one.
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

	values  map[any]func() object // of each config and chart, with its positions
	removed map[*resolved.Visit][]string
}

// Resolve runs phase one. The error joins every problem that was found. With an error the Plan has
// no Root, but still has its Inputs.
func Resolve(tree *overlay.Tree, build BuildConfigs) (*Plan, error) {
	r := &resolver{build: build, written: map[*layer.Layer]map[string][]layer.ID{}, plan: &Plan{
		Inputs:   slices.Clone(tree.Inputs),
		Warnings: slices.Clone(tree.Warnings),
		values:   map[any]func() object{},
		removed:  map[*resolved.Visit][]string{},
	}}
	root := &resolved.Visit{Layer: tree.Root}
	all := r.visit(root, scope{})
	r.reportNearMisses(all.configs)
	for _, c := range all.configs {
		r.check(c.visit, r.finishConfig(c))
	}
	for _, c := range all.charts {
		r.check(c.visit, r.finishChart(c))
	}
	slices.Sort(r.plan.Inputs)
	r.plan.Inputs = slices.Compact(r.plan.Inputs)
	if len(r.problems) > 0 {
		return r.plan, errors.Join(append(r.problems, tree.Root.BrokenFiles()...)...)
	}
	r.plan.Root = root
	return r.plan, nil
}

type resolver struct {
	build    BuildConfigs
	plan     *Plan
	problems []error
	misses   []miss
	unseen   bool
	written  map[*layer.Layer]map[string][]layer.ID // the resources in files, by kind
}

// scope is what a layer's redeclarations and patches can reach.
type scope struct {
	configs []*config
	charts  []*chart
}

func (r *resolver) check(v *resolved.Visit, err error) bool {
	for _, problem := range diag.Split(err) {
		r.problems = append(r.problems, v.Locate(problem))
	}
	return err == nil
}

func (r *resolver) warn(warning error) { r.plan.Warnings = append(r.plan.Warnings, warning) }

func (r *resolver) use(l *layer.Layer, path string) {
	r.plan.Inputs = append(r.plan.Inputs, l.Inputs(path)...)
}

// visit resolves a layer from the bottom up. A Component starts with its includer's scope.
func (r *resolver) visit(v *resolved.Visit, s scope) scope {
	l := v.Layer
	v.Configs, v.Rewritten = map[layer.Role][]*resolved.Config{}, map[layer.Role]bool{}
	for _, e := range l.Resources {
		if e.Layer == nil {
			v.Resources = append(v.Resources, nil)
			continue
		}
		base := &resolved.Visit{Layer: e.Layer, Parent: v, Entry: e}
		v.Resources = append(v.Resources, base)
		side := r.visit(base, scope{})
		r.joinDiamond(l, e, s, side)
		s = scope{append(s.configs, side.configs...), append(s.charts, side.charts...)}
	}
	s.charts = append(s.charts, r.declareCharts(v, s.charts)...)
	s.configs = append(s.configs, r.declareConfigs(v, &reach{all: s.configs})...)
	for _, e := range l.Components {
		component := &resolved.Visit{Layer: e.Layer, Parent: v, Entry: e}
		v.Components = append(v.Components, component)
		s = r.visit(component, s)
	}
	configs := &reach{all: s.configs}
	for _, p := range l.Patches {
		left, err := r.patch(v, p, configs)
		if r.check(v, err) && (len(left.Docs) > 0 || !left.HitsConfig || p.Target != nil) {
			v.Patches = append(v.Patches, left)
		}
		if errors.Is(err, jsonptr.ErrTooMuchCopied) {
			break // the patches after this one would each be slow to fail
		}
	}
	return s
}
