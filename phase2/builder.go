package phase2

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"

	"kgen/internal/diag"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/phase1"
)

// Builder builds plans. It is safe for concurrent use. Its builds share one limit on running
// plugins, and the output of deterministic ones, so use one Builder for each command.
type Builder struct {
	options Options
	runner  runner
	secrets secrets
}

// NewBuilder returns a Builder.
func NewBuilder(options Options) *Builder {
	b := &Builder{options: options}
	b.runner.init(cmp.Or(max(options.Jobs, 0), defaultJobs), options.Timeout, options.Progress)
	return b
}

// Build runs phase two. With an error the Result has no Resources, but still has its Warnings.
// No error or warning shows a secret value.
func (b *Builder) Build(ctx context.Context, plan *phase1.Plan) (*Result, error) {
	run := b.newBuild(plan)
	resources, err := run.execute(ctx, (*lowering).buildTarget)
	slices.Sort(run.inputs)
	result := &Result{Inputs: slices.Compact(run.inputs), Warnings: run.warnings, root: plan.Root.Layer}
	if err != nil {
		return result, err
	}
	result.Resources = resources
	result.Sensitive = len(run.jobs) > 0 || slices.ContainsFunc(resources.Resources(), func(r *resource.Resource) bool {
		return r.GetKind() == "Secret"
	})
	return result, nil
}

// Configs returns the function with which phase one builds a directory of configs. If such a
// directory needs a plugin, the function runs it, unless the Builder is keyless.
func (b *Builder) Configs(ctx context.Context) phase1.BuildConfigs {
	return func(plan *phase1.Plan) ([]*resource.Resource, error) {
		run := b.newBuild(plan)
		if b.options.Keyless && run.needsPlugin() {
			return nil, phase1.ErrNeedsPlugin
		}
		configs, err := run.execute(ctx, (*lowering).buildConfigs)
		plan.Inputs, plan.Warnings = run.inputs, run.warnings
		if err != nil {
			return nil, err
		}
		return configs.Resources(), nil
	}
}

// Mask hides, in text, every secret value of the Builder's builds so far.
func (b *Builder) Mask(text string) string { return b.secrets.all().Mask(text) }

// Reveals reports whether a value is, or holds, one that Mask would hide.
func (b *Builder) Reveals(value string) bool { return b.secrets.all().Reveals(value) }

// build is one plan on its way through phase two.
type build struct {
	*Builder
	root     *resolved.Visit
	origins  map[*resolved.Visit]*resource.Origin // nil unless kustomize tracks origins
	inputs   []string
	warnings []error

	generators map[*resolved.Visit][]*generator
	jobs       []*generator // those that run another program
	// partial marks the visits that a keyless build could not see all of.
	partial map[*resolved.Visit]bool
	// droppedVars refer to what a keyless build left out. Each has its warning.
	droppedVars map[string]error
}

func (b *Builder) newBuild(plan *phase1.Plan) *build {
	run := &build{
		Builder: b, root: plan.Root,
		inputs: slices.Clone(plan.Inputs), warnings: slices.Clone(plan.Warnings),
		generators: map[*resolved.Visit][]*generator{}, partial: map[*resolved.Visit]bool{}, droppedVars: map[string]error{},
	}
	b.secrets.addTree(plan.Root.Layer)
	if len(plan.Root.Layer.File.Plain.BuildMetadata) > 0 {
		run.trackOrigins()
	}
	return run
}

func (b *build) warn(warning error) { b.warnings = append(b.warnings, warning) }

// failIfStrict turns the warnings so far into the build's error.
func (b *build) failIfStrict() error {
	if !b.options.Strict || len(b.warnings) == 0 {
		return nil
	}
	var problems []error
	for _, warning := range diag.Split(b.warnings...) {
		problems = append(problems, warning.WithNote("this warning fails the build because of --strict"))
	}
	b.warnings = nil
	return errors.Join(problems...)
}

func (b *build) execute(ctx context.Context, finish func(*lowering, context.Context) (resmap.ResMap, error)) (resmap.ResMap, error) {
	if err := errors.Join(b.prepare(), b.failIfStrict()); err != nil {
		return nil, err
	}
	if err := b.rehearse(ctx); err != nil {
		return nil, err
	}
	if err := b.runJobs(ctx); err != nil {
		return nil, err
	}
	defer kust.Hold(b.hasCustomSchema())()
	earlier := len(b.warnings)
	runKustomize := func(gatherAll bool) (resmap.ResMap, error) {
		b.warnings = b.warnings[:earlier] // a run repeats the warnings of the one before
		return finish(b.newLowering(gatherAll), ctx)
	}
	resources, err := runKustomize(false)
	for errors.Is(err, errVarDropped) {
		resources, err = runKustomize(false)
	}
	if _, collided := errors.AsType[*collisionError](err); collided {
		// kustomize does not say where the two came from. Gathering every layer's entries as
		// sources does, so that is worth a second run.
		_, explained := runKustomize(true)
		err = cmp.Or(explained, err)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(b.droppedVars)) {
		b.warn(b.droppedVars[name])
	}
	return resources, b.failIfStrict()
}

func (b *build) hasCustomSchema() bool {
	for l := range b.root.Layer.Below() {
		if len(l.File.Plain.OpenAPI) > 0 {
			return true
		}
	}
	return false
}

func (b *build) needsPlugin() bool {
	for v := range b.root.All() {
		if len(v.Charts) > 0 && !b.options.helm().Enabled || v.Unseen {
			return true
		}
		for _, role := range layer.Roles {
			if slices.ContainsFunc(v.Configs[role], func(c *resolved.Config) bool { return !c.Builtin() }) {
				return true
			}
		}
	}
	return false
}
