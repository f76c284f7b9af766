package nearmiss

import (
	"maps"
	"slices"
	"strings"

	"kgen/internal/diag"
	"kgen/internal/jsonptr"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/value"
	"kgen/phase1/internal/config"
	"kgen/phase1/internal/paths"
)

// miss is a patch, or a document of one, that fits no config. Most are simply for resources.
type miss struct {
	visit *resolved.Visit
	pos   diag.Pos
	id    layer.ID // only the kind and the name, if the patch has a target
	patch *layer.Patch
}

func (m miss) hasTarget() bool { return m.patch.Target != nil }

func missesOf(patches []Patch) (misses []miss) {
	for _, use := range patches {
		p := use.ForResources.Patch
		for _, doc := range use.Missed {
			misses = append(misses, miss{use.Visit, doc.Pos(), layer.IDOf(doc.Node), p})
		}
		if p.Target != nil && p.Target.Kind != "" && use.Selected == 0 {
			misses = append(misses, miss{use.Visit, p.Pos, layer.ID{Kind: p.Target.Kind, Name: p.Target.Name}, p})
		}
	}
	return misses
}

// missedConfigs finds the patches that have a config's kind, and reach none.
func (r *Report) missedConfigs(record Record) {
	misses := missesOf(record.Patches)
	if record.Unseen {
		r.MayRead = pathsIn(misses)
	}
	configs := config.Filter(record.Configs, func(c *config.Config) bool { return c.Leader == nil })
	byKind := map[string][]*config.Config{}
	for _, c := range configs {
		byKind[c.ID().Kind] = append(byKind[c.ID().Kind], c)
	}
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		if group := byKind[kind]; group[0].ID().IsKubernetes() {
			delete(byKind, kind) // a patch of such a kind is most likely for a resource
			r.misspeltNames(misses, group)
		}
	}
	for _, c := range configs {
		r.transformerOfConfigs(c, byKind)
	}
	hitsSomewhere := map[*layer.Patch]bool{}
	for _, use := range record.Patches {
		if use.ForResources.HitsConfig {
			hitsSomewhere[use.ForResources.Patch] = true
		}
	}
	for _, m := range misses {
		mayMiss := m.hasTarget() && !m.patch.RequireMatch
		servesAnotherApp := mayMiss && m.visit.Layer.IsComponent() && hitsSomewhere[m.patch]
		if near := m.nearAmong(byKind); len(near) > 0 && !servesAnotherApp && !m.mayFitResource() {
			r.missed(m, near, record.Unseen)
		}
	}
}

// nearAmong returns the configs of the patch's kind, or those that differ from it by a slip in the kind.
func (m miss) nearAmong(byKind map[string][]*config.Config) []*config.Config {
	if near := byKind[m.id.Kind]; near != nil || m.hasTarget() {
		return near
	}
	closest := diag.Closest(m.id.Kind, slices.Sorted(maps.Keys(byKind)))
	return config.Filter(byKind[closest], func(c *config.Config) bool {
		return c.ID().APIVersion == m.id.APIVersion && c.ID().Name == m.id.Name && similar(c.ID().Kind, m.id.Kind)
	})
}

func (r *Report) missed(m miss, near []*config.Config, someAreUnseen bool) {
	problem := diag.Errorf(m.pos, "the patch of %s fits no config in or below this layer", m.id).
		WithHint("give it the config's apiVersion, kind, name and namespace; for a generated resource of this kind, use a target with only its name")
	if m.hasTarget() {
		problem = diag.Errorf(m.pos, "the patch's target selects no %s config in or below this layer", m.id.Kind).
			WithHint("correct the target")
	}
	problem = config.List(problem, near)
	switch {
	case someAreUnseen:
		r.warn(problem.Because(resolved.ErrMayBeLeftOut))
	case m.hasTarget() && !m.patch.RequireMatch:
		r.warn(problem)
	default:
		r.Problems = append(r.Problems, m.visit.Locate(problem))
	}
}

// transformerOfConfigs finds a builtin whose target has the kind of a config.
func (r *Report) transformerOfConfigs(c *config.Config, byKind map[string][]*config.Config) {
	kind := value.Text(c.Value(), "target", "kind")
	if !c.ID().Builtin() || byKind[kind] == nil || len(c.Visit.ResourcesInFiles(kind)) > 0 {
		return
	}
	problem := diag.Errorf(c.Pos(), "%s targets the kind of a config, but a transformer only reaches resources", c.ID())
	r.warn(config.List(problem, byKind[kind]).WithHint("move the patch to the kustomization's patches"))
}

// misspeltNames is for configs of a Kubernetes kind, where only a name can give a miss away.
func (r *Report) misspeltNames(misses []miss, configs []*config.Config) {
	for _, m := range misses {
		near := config.Filter(configs, func(c *config.Config) bool {
			return c.ID().Kind == m.id.Kind && c.ID().Name != m.id.Name && similar(c.ID().Name, m.id.Name)
		})
		if len(near) > 0 && !m.namesResource() {
			problem := diag.Errorf(m.pos, "the patch of %s fits no config, and no resource in a file", m.id)
			r.warn(config.List(problem, near).WithHint("correct the name, unless a generator makes that resource"))
		}
	}
}

func (m miss) mayFitResource() bool {
	if m.hasTarget() { // a target may select by anything
		return len(m.visit.ResourcesInFiles(m.id.Kind)) > 0
	}
	return m.namesResource()
}

func (m miss) namesResource() bool {
	return slices.ContainsFunc(m.visit.ResourcesInFiles(m.id.Kind), func(id layer.ID) bool {
		return strings.Contains(m.id.Name, id.Name) // it may have gained a prefix
	})
}

// pathsIn returns the files that patches may give to a config that could not be seen.
func pathsIn(misses []miss) (inputs []resolved.Input) {
	for _, m := range misses {
		var written []any
		for _, doc := range m.patch.Docs {
			bare, _ := value.Decode(doc.Node) // phase two reports a broken patch
			written = append(written, bare)
		}
		for _, op := range m.patch.Ops {
			bare, _ := jsonptr.Decode(op.Value)
			written = append(written, bare)
		}
		for _, input := range paths.Possible(value.At(m.pos, m.visit.Layer.Root, written)) {
			if !input.Writer.Disk.IsDir(input.Abs()) {
				inputs = append(inputs, input)
			}
		}
	}
	return inputs
}
