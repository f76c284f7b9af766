package phase1

import (
	"errors"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/trace"
	"kgen/internal/value"
	"kgen/overlay"
)

// directory is a built directory of configs.
type directory struct {
	plan    *Plan
	configs []*resource.Resource
	err     error
}

// place is an entry of a visit, in any pass.
type place struct {
	visit int
	pos   diag.Pos
	name  string // tells apart the entries on one line
}

// readDirectory returns the configs of a directory, inside which they are ordinary resources.
func (r *resolver) readDirectory(v *resolved.Visit, e layer.Entry) (configs []*config, err error) {
	built := r.buildDirectory(v, e)
	err = built.err
	for i, made := range built.configs {
		var history *trace.History // a caller's own BuildConfigs leaves none
		if traced := built.plan.Trace; traced != nil && len(traced.Resources) == len(built.configs) {
			history = traced.Resources[i].History
		}
		c, problem := builtConfig(v, e, made, history)
		if err = errors.Join(err, problem); problem == nil {
			configs = append(configs, c)
			r.warnOfEarlierSlips(c.id(), history)
		}
	}
	for l := range e.Layer.Below() {
		for _, p := range l.Patches {
			r.warnOfEmptyPatch(p, configs)
		}
	}
	if len(configs) > 0 && built.plan.Trace != nil {
		r.warnOfIdleSteps(built.plan.Trace.Steps, configs)
	}
	return configs, err
}

// warnOfIdleSteps finds the patches in a directory that are aimed at a config's kind, and never select one.
func (r *resolver) warnOfIdleSteps(steps []*trace.Step, configs []*config) {
	selects := map[*layer.Patch]bool{}
	for _, step := range steps {
		if step.Patch != nil && step.Selected > 0 {
			selects[step.Patch.Patch] = true
		}
	}
	for _, step := range steps {
		p := step.Patch
		if p == nil || p.Target == nil || p.Conditional() || selects[p.Patch] {
			continue
		}
		near := slices.DeleteFunc(slices.Clone(configs), func(c *config) bool { return !strings.EqualFold(c.id().Kind, p.Target.Kind) })
		if len(near) > 0 {
			r.warn(listConfigs(diag.Errorf(p.Pos, "the patch's target selects no %s config in or below this layer", p.Target.Kind), near).WithHint("correct the target"))
		}
	}
}

func (r *resolver) buildDirectory(v *resolved.Visit, e layer.Entry) directory {
	if r.build == nil {
		return directory{err: diag.Errorf(e.Pos, "%s is a directory, and Resolve was given no function to build it", e.Path)}
	}
	key := place{r.numbers[v], e.Pos, e.Path}
	built, done := r.learned.directories[key]
	if !done {
		if built.plan, built.err = Resolve(&overlay.Tree{Root: e.Layer}, r.build); built.err == nil {
			built.configs, built.err = r.build(built.plan)
		}
		r.learned.directories[key] = built
	}
	r.plan.Inputs = append(r.plan.Inputs, built.plan.Inputs...)
	r.plan.Warnings = append(r.plan.Warnings, built.plan.Warnings...)
	if errors.Is(built.err, ErrNeedsPlugin) {
		v.Unseen, r.unseen = true, true
		r.warn(diag.Errorf(e.Pos, "cannot see the configs inside %s: a plugin must run to make them", e.Path).
			WithHint("kgen build runs that plugin first").Because(resolved.ErrLeftOut))
		return directory{}
	}
	return built
}

// builtConfig takes each value's line, and whether it is secret, from a history, which may be nil.
// As in kustomize, paths count from the layer that lists the directory.
func builtConfig(v *resolved.Visit, e layer.Entry, made *resource.Resource, history *trace.History) (*config, error) {
	pos := e.Pos
	if history != nil {
		pos = history.Revisions[0].Step.Pos
	}
	content := made.DeepCopy()
	file, originErr := content.GetOrigin()
	if err := errors.Join(originErr, content.SetOrigin(nil), content.ClearTransformations()); err != nil {
		return nil, diag.At(pos, err)
	}
	plain, err := value.OfDocument(v.Layer.Root, &content.RNode, files.Document{Node: yaml.NewMapRNode(nil), Text: files.Text{Start: pos}})
	if err != nil {
		return nil, err
	}
	written := value.MapScalars(history.Printed(value.Bare(plain).(value.Map), pos), func(_ string, s value.Scalar) any {
		s.Writer = v.Layer.Root
		return s
	}).(value.Map)
	c := newConfig(v, e, pos, written)
	c.file = file
	return c, checkAnnotations(pos, written)
}
