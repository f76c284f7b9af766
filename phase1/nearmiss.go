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
	"kgen/internal/layer"
	"kgen/internal/resolved"
)

// miss is a patch that fits no config. Most are simply for resources.
type miss struct {
	visit *resolved.Visit
	pos   diag.Pos
	id    layer.ID     // only the kind and the name, if the patch has a target
	patch *layer.Patch // nil unless it has a target
}

// reportNearMisses finds the patches that seem meant for a config: left alone, they would let the
// plugin run with the base's values. It waits for all configs, since a sibling's is a near miss too.
func (r *resolver) reportNearMisses(configs []*config) {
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
		if near := byKind[text(c.value(), "target", "kind")]; c.id().Builtin() && near != nil && len(r.resourcesSeenBy(c.visit, near[0].id().Kind)) == 0 {
			r.warn(listConfigs(diag.Errorf(c.pos(), "%s targets the kind of a config, but a transformer only reaches resources", c.id()), near).
				WithHint("move the patch to the kustomization's patches"))
		}
	}
	kinds := slices.Sorted(maps.Keys(byKind))
	for _, m := range r.misses {
		near := byKind[m.id.Kind]
		if near == nil && m.patch == nil {
			near = slices.DeleteFunc(slices.Clone(byKind[diag.Closest(m.id.Kind, kinds)]), func(c *config) bool {
				return c.id().APIVersion != m.id.APIVersion || c.id().Name != m.id.Name || !similar(c.id().Kind, m.id.Kind)
			})
		}
		if len(near) == 0 || r.mayFitResource(m) {
			continue
		}
		problem := diag.Errorf(m.pos, "the patch of %s fits no config in or below this layer", m.id).
			WithHint("give it the config's apiVersion, kind, name and namespace; for a generated resource of this kind, use a target with only its name")
		if m.patch != nil {
			problem = diag.Errorf(m.pos, "the patch's target selects no %s config in or below this layer", m.id.Kind).
				WithHint("correct the target")
		}
		problem = listConfigs(problem, near)
		if r.unseen || m.patch != nil && !m.patch.RequireMatch {
			r.warn(problem)
		} else {
			r.check(m.visit, problem)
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

// nearlySelects says why a target that lacks a config's literal kind seems meant for it, or "".
func nearlySelects(p *layer.Patch, id layer.ID) string {
	kind := p.Target.Kind
	switch {
	case kind == "" && (p.Target.Name == id.Name || len(p.Docs) > 0 && layer.IDOf(p.Docs[0].Node) == id):
		return "it has that config's name, but no kind in its target"
	case strings.EqualFold(kind, id.Kind):
		return "the kind in its target has another letter case"
	case p.Target.Name == id.Name && similar(kind, id.Kind):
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
	if m.patch != nil { // a target may select by anything
		return len(r.resourcesSeenBy(m.visit, m.id.Kind)) > 0
	}
	return r.namesResource(m)
}

func (r *resolver) namesResource(m miss) bool {
	return slices.ContainsFunc(r.resourcesSeenBy(m.visit, m.id.Kind), func(id layer.ID) bool {
		return strings.Contains(m.id.Name, id.Name) // it may have gained a prefix
	})
}

// resourcesSeenBy lists the resources of a kind that a layer's patches may meet, as far as files
// can tell. It parses every file below the layer, once for each layer that asks.
func (r *resolver) resourcesSeenBy(v *resolved.Visit, kind string) (ids []layer.ID) {
	v = v.Includer()
	if r.written[v.Layer] == nil {
		byKind := map[string][]layer.ID{}
		for _, doc := range (layer.Entry{Layer: v.Layer}).Documents() {
			id := layer.IDOf(doc.Node)
			byKind[id.Kind] = append(byKind[id.Kind], id)
		}
		for l := range v.Layer.Below() {
			for _, g := range l.File.Plain.ConfigMapGenerator {
				byKind["ConfigMap"] = append(byKind["ConfigMap"], layer.ID{APIVersion: "v1", Kind: "ConfigMap", Name: g.Name, Namespace: g.Namespace})
			}
		}
		r.written[v.Layer] = byKind
	}
	return r.written[v.Layer][kind]
}
