package phase1

import (
	"kgen/internal/layer"
	"kgen/internal/resolved"
)

// resourcesSeenBy lists the resources of a kind that a layer's patches may meet, as far as files can tell.
func (r *resolver) resourcesSeenBy(v *resolved.Visit, kind string) []layer.ID {
	return r.resourcesInFiles(v.Includer().Layer)[kind]
}

func (r *resolver) resourcesInFiles(top *layer.Layer) map[string][]layer.ID {
	if r.inFiles[top] != nil {
		return r.inFiles[top]
	}
	byKind := map[string][]layer.ID{}
	add := func(id layer.ID) { byKind[id.Kind] = append(byKind[id.Kind], id) }
	for _, doc := range top.Documents() {
		add(layer.IDOf(doc.Node))
	}
	for l := range top.Below() {
		for _, g := range l.File.Plain.ConfigMapGenerator {
			add(layer.ID{APIVersion: "v1", Kind: "ConfigMap", Name: g.Name, Namespace: g.Namespace})
		}
		for _, g := range l.File.Plain.SecretGenerator {
			add(layer.ID{APIVersion: "v1", Kind: "Secret", Name: g.Name, Namespace: g.Namespace})
		}
	}
	r.inFiles[top] = byKind
	return byKind
}
