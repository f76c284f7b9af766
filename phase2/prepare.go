package phase2

import (
	"context"
	"errors"
	"slices"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/yaml"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/phase2/internal/plugin"
)

// generator is a source of resources for one visit: a plugin, a chart or a builtin's config.
type generator struct {
	layer.ID
	visit     *resolved.Visit
	pos       diag.Pos
	overrides []diag.Pos
	origin    *resource.Origin

	// run is set for a generator that starts another program.
	run    func(context.Context) error
	log    []byte
	output []*resource.Resource
}

// errorf starts an error that names the config, and each place that changed it.
func (g *generator) errorf(format string, args ...any) *diag.Error {
	problem := diag.Errorf(g.pos, "%s "+format, append([]any{g.ID}, args...)...)
	for _, pos := range g.overrides {
		problem = problem.WithNote("%s: overrides its config", pos)
	}
	return problem
}

// prepare finds every problem that can be known before a plugin starts.
func (b *build) prepare() error {
	var problems []error
	check := func(v *resolved.Visit, err error) {
		if err != nil {
			problems = append(problems, v.Locate(err))
		}
	}
	for v := range b.root.All() {
		b.partial[v] = v.Unseen
		for _, chart := range v.Charts {
			check(v, b.prepareChart(v, chart))
		}
		for _, c := range v.Configs[layer.Generator] {
			check(v, b.prepareGenerator(v, c))
		}
		for _, c := range slices.Concat(v.Configs[layer.Transformer], v.Configs[layer.Validator]) {
			check(v, b.checkTransformer(v, c))
		}
	}
	if len(b.jobs) > 0 {
		problems = append(problems, b.root.Layer.BrokenFiles()...)
	}
	return errors.Join(problems...)
}

func (b *build) add(g *generator) {
	b.generators[g.visit] = append(b.generators[g.visit], g)
	if g.run != nil {
		b.jobs = append(b.jobs, g)
	}
}

func (b *build) prepareGenerator(v *resolved.Visit, c *resolved.Config) error {
	g := &generator{ID: c.ID, visit: v, pos: c.Pos, overrides: c.Overrides}
	g.origin = generatedBy(b.configOrigin(v, c), c.ID)
	load := func(path string) ([]byte, error) {
		for _, input := range c.Inputs {
			if abs := v.Layer.Join(path); files.Within(abs, input.Abs()) {
				return input.Writer.Load(abs)
			}
		}
		return v.Layer.Load(path)
	}
	switch {
	case c.Builtin() && c.Kind == kust.HelmGenerator:
		return b.prepareHelm(g, func() error {
			defer lockPulls(c.Dir)()
			return b.generateBuiltin(g, c.JSON, load)
		})
	case c.Builtin():
		b.add(g)
		defer kust.Hold(false)()
		return b.generateBuiltin(g, c.JSON, load)
	case b.options.Keyless:
		b.add(g)
		return b.generatePlaceholders(g, c)
	}
	program, err := b.findPlugin(v, c)
	if err != nil {
		return err
	}
	g.run = func(ctx context.Context) error { return b.runPlugin(ctx, g, c, program) }
	b.add(g)
	return nil
}

func (b *build) generateBuiltin(g *generator, config []byte, load func(string) ([]byte, error)) (err error) {
	if g.output, err = kust.Generate(g.Kind, config, g.visit.Layer.Dir, load, b.options.helm()); err != nil {
		return g.errorf("failed").WithNote("%s", b.scrub(err.Error())).WithHint("correct its config")
	}
	for _, r := range g.output {
		b.secrets.AddResource(&r.RNode)
	}
	return nil
}

// checkTransformer vets a plugin that kustomize will run.
func (b *build) checkTransformer(v *resolved.Visit, c *resolved.Config) error {
	if c.Builtin() {
		return nil
	}
	if b.options.Keyless {
		b.partial[v] = b.partial[v] || c.Role == layer.Transformer
		b.warn(diag.Errorf(c.Pos, "the %s %s does not run in a keyless build", c.Role, c.ID))
		return nil
	}
	_, err := b.findPlugin(v, c)
	return err
}

func (b *build) findPlugin(v *resolved.Visit, c *resolved.Config) (*plugin.Plugin, error) {
	config, err := withOrigin(c.JSON, b.configOrigin(v, c))
	if err != nil {
		return nil, err
	}
	if config, err = yaml.JSONToYAML(config); err != nil {
		return nil, diag.Errorf(c.Pos, "%s holds a character that YAML cannot carry", c.ID).WithHint("remove control characters from its values")
	}
	program, err := plugin.Find(c, config, b.options.plugins())
	if err == nil && v.Layer.Disk.CloneOf(program.Path()) == nil {
		b.inputs = append(b.inputs, program.Path())
	}
	return program, err
}
