package phase2

import (
	"slices"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"kgen/internal/diag"
	"kgen/internal/layer"
	"kgen/internal/resolved"
)

// nearMatches returns the resources that an id which fits none may have meant.
func nearMatches(m resmap.ResMap, id layer.ID) []*resource.Resource {
	names := map[string]bool{id.Name: true}
	var candidates []string
	for _, r := range m.Resources() {
		if r.GetKind() == id.Kind {
			candidates = append(candidates, r.GetName(), r.OrgId().Name)
		}
	}
	names[diag.Closest(id.Name, candidates)] = true
	return m.GetMatchingResourcesByAnyId(func(other resid.ResId) bool { return other.Kind == id.Kind && names[other.Name] })
}

// withResources notes some resources that v has, each with its file if it comes from one.
func withResources(problem *diag.Error, v *resolved.Visit, resources []*resource.Resource) *diag.Error {
	const most = 5
	for _, r := range resources[:min(len(resources), most)] {
		problem = problem.WithNote("%s: has %s, apiVersion %s", definedAt(layer.Entry{Layer: v.Includer().Layer}, r), layer.IDOf(&r.RNode), r.GetApiVersion())
	}
	return problem
}

// definedAt searches an entry for the place that a resource comes from.
func definedAt(e layer.Entry, r *resource.Resource) diag.Pos {
	original := r.OrgId()
	for _, doc := range e.Documents() {
		if resid.FromRNode(doc.Node).Equals(original) {
			return doc.Pos()
		}
	}
	if e.Layer == nil {
		return e.Text.Start
	}
	for l := range e.Layer.Below() {
		k := &l.File.Plain
		if i := slices.IndexFunc(k.ConfigMapGenerator, func(g types.ConfigMapArgs) bool { return g.Name == original.Name }); i >= 0 && original.Kind == "ConfigMap" {
			return l.File.Pos("configMapGenerator", i)
		}
		if i := slices.IndexFunc(k.SecretGenerator, func(g types.SecretArgs) bool { return g.Name == original.Name }); i >= 0 && original.Kind == "Secret" {
			return l.File.Pos("secretGenerator", i)
		}
	}
	return diag.Pos{File: "a generator in or below " + e.Layer.Name(".")}
}
