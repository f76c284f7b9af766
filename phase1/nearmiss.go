package phase1

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/jsonptr"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/value"
	"kgen/phase1/internal/paths"
)

// miss is a patch that fits no config. Most are simply for resources.
type miss struct {
	visit *resolved.Visit
	pos   diag.Pos
	id    layer.ID // only the kind and the name, if the patch has a target
	patch *layer.Patch
}

func (m miss) hasTarget() bool { return m.patch.Target != nil }

// reportNearMisses finds the patches that seem meant for a config: left alone, they would let the
// plugin run with the base's values. It waits for all configs, since a sibling's is a near miss too.
func (r *resolver) reportNearMisses() {
	if r.unseen {
		r.usePathsOfMisses()
	}
	for _, idle := range r.idleTargets {
		if !r.usedTargets[idle.key] {
			r.warn(idle.warning)
		}
	}
	configs := slices.DeleteFunc(slices.Clone(r.declared), func(c *config) bool { return c.leader != nil })
	byKind := map[string][]*config{}
	for _, c := range configs {
		byKind[c.id().Kind] = append(byKind[c.id().Kind], c)
	}
	for kind, group := range byKind {
		if isKubernetesKind(group[0].id()) {
			delete(byKind, kind) // a patch of such a kind is most likely for a resource
			r.warnOfMisspeltNames(group)
		}
	}
	for _, c := range configs {
		if near := byKind[value.Text(c.value(), "target", "kind")]; c.id().Builtin() && near != nil && len(r.resourcesSeenBy(c.visit, near[0].id().Kind)) == 0 {
			r.warn(listConfigs(diag.Errorf(c.pos(), "%s targets the kind of a config, but a transformer only reaches resources", c.id()), near).
				WithHint("move the patch to the kustomization's patches"))
		}
	}
	kinds := slices.Sorted(maps.Keys(byKind))
	for _, m := range r.misses {
		near := byKind[m.id.Kind]
		if near == nil && !m.hasTarget() {
			near = slices.DeleteFunc(slices.Clone(byKind[diag.Closest(m.id.Kind, kinds)]), func(c *config) bool {
				return c.id().APIVersion != m.id.APIVersion || c.id().Name != m.id.Name || !similar(c.id().Kind, m.id.Kind)
			})
		}
		servesAnotherApp := m.hasTarget() && m.visit.Layer.IsComponent() && r.hits[m.patch] && !m.patch.RequireMatch
		if len(near) == 0 || servesAnotherApp || r.mayFitResource(m) {
			continue
		}
		problem := diag.Errorf(m.pos, "the patch of %s fits no config in or below this layer", m.id).
			WithHint("give it the config's apiVersion, kind, name and namespace; for a generated resource of this kind, use a target with only its name")
		if m.hasTarget() {
			problem = diag.Errorf(m.pos, "the patch's target selects no %s config in or below this layer", m.id.Kind).
				WithHint("correct the target")
		}
		problem = listConfigs(problem, near)
		switch {
		case r.unseen:
			r.warn(problem.Because(resolved.ErrMayBeLeftOut))
		case m.hasTarget() && !m.patch.RequireMatch:
			r.warn(problem)
		default:
			r.check(m.visit, problem)
		}
	}
}

// usePathsOfMisses notes the files that a patch may give to a config that could not be seen.
func (r *resolver) usePathsOfMisses() {
	for _, m := range r.misses {
		var written value.List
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
				r.use(input.Writer, input.Path)
			}
		}
	}
}

// warnOfMisspeltNames is for configs of a Kubernetes kind, where only a name can give a miss away.
func (r *resolver) warnOfMisspeltNames(configs []*config) {
	for _, m := range r.misses {
		near := slices.DeleteFunc(slices.Clone(configs), func(c *config) bool {
			return c.id().Kind != m.id.Kind || c.id().Name == m.id.Name || !similar(c.id().Name, m.id.Name)
		})
		if len(near) > 0 && !r.namesResource(m) {
			r.warn(listConfigs(diag.Errorf(m.pos, "the patch of %s fits no config, and no resource in a file", m.id), near).
				WithHint("correct the name, unless a generator makes that resource"))
		}
	}
}

// idleTarget is a replacement's target that seems meant for a config, and selects none.
type idleTarget struct {
	key     targetKey
	warning *diag.Error
}

// targetKey is the same in each visit of a Component, whose target may be for only one of its apps.
type targetKey struct {
	pos      diag.Pos
	selector types.Selector
}

func (r *resolver) noteIdleTarget(v *resolved.Visit, pos diag.Pos, written *types.TargetSelector, configs []*config) {
	var near []*config
	target, why := written.Select, "it selects none of that kind"
	key := targetKey{pos, *target}
	for _, c := range configs {
		fits, _ := selects(target, c) // phase two reports a broken selector
		switch {
		case c.deleted() && target.Kind == c.id().Kind, fits && spellsKind(target, c.id()):
			r.usedTargets[key] = v.Layer.IsComponent()
			return
		case c.deleted() || isKubernetesKind(c.id()):
		case target.Kind == "" && !slices.ContainsFunc(written.FieldPaths, c.hasOwnField): // it is for the generator's output
		case target.Kind == c.id().Kind:
			near = append(near, c)
		case nearlySelects(target, nil, c) != "":
			near, why = append(near, c), nearlySelects(target, nil, c)
		}
	}
	if len(near) > 0 && len(r.resourcesSeenBy(v, target.Kind)) == 0 {
		r.idleTargets = append(r.idleTargets, idleTarget{key, listConfigs(diag.Errorf(pos, "the replacement's target reaches no config: %s", why), near).
			WithHint("give it the config's kind, spelt out, and its name")})
	}
}

// hasOwnField reports whether a replacement's path names a field that the config has, and not every resource.
func (c *config) hasOwnField(path string) bool {
	steps := strings.Split(path, ".")
	return steps[0] != "metadata" && !isID(steps) && value.Get(c.value(), steps...) != nil
}

// nearlySelects says why a target that lacks a config's literal kind seems meant for it, or "".
// docs are those of a strategic merge patch.
func nearlySelects(target *types.Selector, docs []files.Document, c *config) string {
	kind, id := target.Kind, c.id()
	switch {
	case kind == id.Kind:
	case kind == "" && c.chart != nil && (len(docs) == 0 || layer.IDOf(docs[0].Node) != id):
		// A chart's resources are usually named after it.
	case kind == "" && (target.Name == id.Name || len(docs) > 0 && layer.IDOf(docs[0].Node) == id):
		return "it has that config's name, but no kind in its target"
	case strings.EqualFold(kind, id.Kind):
		return "the kind in its target has another letter case"
	case target.Name == id.Name && similar(kind, id.Kind):
		return "it has that config's name, but the kind in its target is spelt differently"
	case kind != regexp.QuoteMeta(kind):
		pattern, err := types.NewSelectorRegex(&types.Selector{ResId: resid.ResId{Gvk: resid.Gvk{Kind: kind}}})
		if err == nil && pattern.MatchGvk(id.Gvk()) && !pattern.MatchGvk(resid.Gvk{Kind: "AnyKindAtAll"}) && !isKubernetesKind(id) {
			return "the kind in its target is a pattern"
		}
	}
	return ""
}

// similar allows a slip of the finger, but not the resource that a plugin is named after.
func similar(a, b string) bool {
	return max(len(a), len(b))-min(len(a), len(b)) <= 1 && levenshtein.ComputeDistance(a, b) <= min(2, len(a)/2)
}

func (r *resolver) mayFitResource(m miss) bool {
	if m.hasTarget() { // a target may select by anything
		return len(r.resourcesSeenBy(m.visit, m.id.Kind)) > 0
	}
	return r.namesResource(m)
}

func (r *resolver) namesResource(m miss) bool {
	return slices.ContainsFunc(r.resourcesSeenBy(m.visit, m.id.Kind), func(id layer.ID) bool {
		return strings.Contains(m.id.Name, id.Name) // it may have gained a prefix
	})
}
