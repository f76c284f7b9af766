package phase2

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"kgen/internal/diag"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
)

// lowering rewrites a plan as plain kustomizations that call steps, for one run of kustomize.
type lowering struct {
	*build
	view *kust.View
	// gatherAll treats the entries of every layer as sources.
	gatherAll bool
	aliases   map[string]alias
	// incomplete marks the visits whose resources may lack some, in a keyless build.
	incomplete map[*resolved.Visit]bool
	diamonds   diamonds
	renames    []rename
	// problems are those after which the run goes on, so that it can report them all.
	problems []error
}

func (b *build) newLowering(gatherAll bool) *lowering {
	l := &lowering{
		build: b, view: kust.NewView(b.root.Layer.Disk), gatherAll: gatherAll,
		aliases: map[string]alias{}, incomplete: map[*resolved.Visit]bool{}, diamonds: findDiamonds(b.root),
	}
	l.view.OnFailure = l.explain
	return l
}

func (l *lowering) run(ctx context.Context, dir string) (resmap.ResMap, error) {
	resources, err := l.view.Run(ctx, dir, l.options.krusty(l.root.Layer.Disk.Unrestricted()))
	if len(l.problems) > 0 {
		return nil, errors.Join(l.problems...) // what kustomize says after these may only follow from them
	}
	return resources, err
}

// report records a problem, if there is one.
func (l *lowering) report(v *resolved.Visit, err error) {
	for _, problem := range diag.Split(err) {
		l.problems = append(l.problems, v.Locate(problem))
	}
}

// buildTarget builds the plan to its finished resources.
func (l *lowering) buildTarget(ctx context.Context) (resmap.ResMap, error) {
	l.lower(l.root, nil)
	resources, err := l.run(ctx, l.root.Layer.Dir)
	if err != nil {
		return nil, err
	}
	return resources, errors.Join(l.diamonds.checkVars(resources), l.restoreOrigins(resources))
}

// buildConfigs builds the plan as kustomize builds a directory of configs: as a base, before names
// are hashed, references fixed or local configs dropped.
func (l *lowering) buildConfigs(ctx context.Context) (resmap.ResMap, error) {
	l.trackOrigins()
	var configs resmap.ResMap
	errDone := errors.New("done")
	k := &types.Kustomization{BuildMetadata: []string{types.OriginAnnotations}, Patches: l.call(func(m resmap.ResMap) error {
		configs = m
		return errDone
	})}
	top := filepath.VolumeName(l.root.Layer.Dir) + string(filepath.Separator)
	dir := filepath.Join(top, l.view.AddDir(top, k))
	k.Resources = []string{l.view.AddLink(dir, l.root.Layer.Dir)}
	l.aliases[k.Resources[0]] = alias{origin: &resource.Origin{}}
	l.lower(l.root, nil)
	if _, err := l.run(ctx, dir); !errors.Is(err, errDone) {
		return nil, err
	}
	return configs, l.restoreOrigins(configs)
}

// call returns a patches field that runs step.
func (l *lowering) call(step kust.Step) []types.Patch {
	return []types.Patch{{Path: l.view.Step(step)}}
}

// component returns an entry of components for v that runs step.
func (l *lowering) component(v *resolved.Visit, step kust.Step) string {
	k := &types.Kustomization{}
	k.Kind = types.ComponentKind
	return l.addLayer(v, k, step)
}

// then returns an entry of resources for v that loads the entries and then runs step on them alone.
func (l *lowering) then(v *resolved.Visit, entries []string, step kust.Step) string {
	k := &types.Kustomization{}
	for _, entry := range entries {
		k.Resources = append(k.Resources, filepath.Join("..", entry))
	}
	return l.addLayer(v, k, step)
}

// addLayer adds k below v, as a virtual layer that ends with step and leaves no trace of itself.
func (l *lowering) addLayer(v *resolved.Visit, k *types.Kustomization, step kust.Step) string {
	var resources resmap.ResMap
	k.Patches = l.call(func(m resmap.ResMap) error {
		resources = m
		return step(m)
	})
	name := l.view.AddDir(v.Layer.Dir, k)
	if l.origins != nil {
		// kustomize notes each transformer on each resource, and only then reads the validators.
		k.Validators = []string{l.view.AddTrigger(v.Layer.Join(name), func() error { return l.restoreOrigins(resources) })}
	}
	return name
}

// lower rewrites one visit. For a Component that has sources, gathered is what its includer has.
func (l *lowering) lower(v *resolved.Visit, gathered *side) {
	k := v.Layer.File.Plain
	l.view.Rewrite(v.Layer.Dir, v.Layer.FileName, &k)
	l.incomplete[v] = l.partial[v] || v.Layer.IsComponent() && l.incomplete[v.Parent]
	k.Vars = slices.DeleteFunc(slices.Clone(k.Vars), func(variable types.Var) bool { //nolint:staticcheck // deprecated, and still in use
		return l.diamonds.repeats(v) || l.droppedVars[variable.Name] != nil
	})

	k.Resources = l.lowerResources(v, gathered)
	generators := l.generators[v]
	if l.incomplete[v] {
		merging, err := l.mergingBuiltins(v, &k)
		l.report(v, err)
		generators = append(merging, generators...)
	}
	// A first Component runs just where kustomize would absorb the layer's own generators.
	k.Generators, k.HelmCharts, k.Components = nil, nil, nil
	if len(generators) > 0 {
		k.Components = []string{l.component(v, l.absorb(v, generators))}
	}
	for _, component := range v.Components {
		k.Components = append(k.Components, l.lowerComponent(v, component)...)
	}
	l.lowerPatches(v, &k)
	k.Transformers = l.lowerConfigs(v, layer.Transformer, k.Transformers)
	k.Validators = l.lowerConfigs(v, layer.Validator, k.Validators)
}

func (l *lowering) lowerResources(v *resolved.Visit, gathered *side) []string {
	if l.hasSources(v) {
		return []string{l.lowerSources(v, gathered)}
	}
	var entries []string
	for i, e := range v.Layer.Resources {
		switch {
		case e.Layer != nil:
			entries = append(entries, l.lowerBase(v.Resources[i]))
		case e.Remote:
			entries = append(entries, l.addFile(v, e.Text.Bytes, l.entryOrigin(v, e)))
		default:
			entries = append(entries, e.Path)
		}
	}
	return entries
}

func (l *lowering) lowerBase(base *resolved.Visit) string {
	entry := l.lowerChild(base, nil)
	if l.diamonds.shared[base.Layer] {
		return l.then(base.Parent, []string{entry}, l.diamonds.snapshot(base, nil))
	}
	return entry
}

func (l *lowering) lowerComponent(v, component *resolved.Visit) (entries []string) {
	var after []string
	if l.diamonds.shared[component.Layer] {
		before := map[identity]bool{}
		entries = append(entries, l.component(v, func(m resmap.ResMap) error {
			for _, r := range m.Resources() {
				before[identityOf(r.OrgId())] = true
			}
			return nil
		}))
		after = []string{l.component(v, l.diamonds.snapshot(component, before))}
	}
	var gathered *side
	if l.hasSources(component) {
		gathered = &side{}
		entries = append(entries, l.component(v, gathered.take))
	}
	return slices.Concat(entries, []string{l.lowerChild(component, gathered)}, after)
}

// lowerChild returns the path by which kustomize reaches child. A repository is already cloned.
func (l *lowering) lowerChild(child *resolved.Visit, gathered *side) string {
	l.lower(child, gathered)
	l.incomplete[child.Parent] = l.incomplete[child.Parent] || l.incomplete[child]
	if !child.Entry.Remote {
		return child.Entry.Path
	}
	clone := child.Layer.Disk.CloneOf(child.Layer.Dir)
	link := l.view.AddLink(child.Parent.Layer.Dir, clone.Dir)
	inside, _ := filepath.Rel(clone.Dir, child.Layer.Dir) // it lies in the clone
	l.aliases[link] = alias{origin: l.origins[child], at: inside}
	return filepath.Join(link, inside)
}

func (l *lowering) addFile(v *resolved.Visit, content []byte, origin *resource.Origin) string {
	name := l.view.AddFile(v.Layer.Dir, content)
	l.aliases[name] = alias{origin: origin}
	return name
}

func (l *lowering) lowerConfigs(v *resolved.Visit, role layer.Role, written []string) (entries []string) {
	if !v.Rewritten[role] && !l.options.Keyless {
		return written
	}
	for _, c := range v.Configs[role] {
		if c.Builtin() || !l.options.Keyless {
			entries = append(entries, l.lowerConfig(v, c))
		}
	}
	return entries
}

// lowerConfig serves a resolved transformer or validator config as a file of its own.
func (l *lowering) lowerConfig(v *resolved.Visit, c *resolved.Config) string {
	config := c.JSON
	if c.Builtin() { // it could not load an overlay's file from where that is
		config = c.WithPaths(func(input resolved.Input) string {
			content, err := input.Writer.Load(input.Path)
			if err != nil {
				l.report(v, diag.At(c.Pos, err))
			}
			return l.addFile(v, content, nil)
		})
	}
	return l.addFile(v, config, l.configOrigin(v, c))
}
