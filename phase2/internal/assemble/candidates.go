package assemble

import (
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"kgen/phase2/internal/resset"
)

// candidates is the ResMap that the filter chooses from. It has the three methods that the filter calls.
type candidates struct {
	resmap.ResMap
	items []*resset.Item
	// started are the mentioned namespaces in which any visible resource started. The filter looks
	// for a reference's namespace among those first, whatever their resources are called.
	started []string
}

func (r *references) candidates(found mentions, target resid.Gvk, visible []scope) (c candidates) {
	for _, name := range found.names {
		for _, item := range r.byFormerName[name] {
			isVisible := slices.ContainsFunc(scopesOf(item), func(s scope) bool { return slices.Contains(visible, s) })
			hasHadKind := item.Had(func(id resid.ResId) bool { return id.IsSelected(&target) })
			if isVisible && hasHadKind && !slices.Contains(c.items, item) {
				c.items = append(c.items, item)
			}
		}
	}
	for _, namespace := range found.namespaces {
		if slices.ContainsFunc(visible, func(now scope) bool { return r.originalNamespaces[now][namespace] }) {
			c.started = append(c.started, namespace)
		}
	}
	return c
}

func (c candidates) Resources() []*resource.Resource {
	all := make([]*resource.Resource, len(c.items))
	for i, item := range c.items {
		all[i] = item.Resource
	}
	return all
}

func (c candidates) GroupedByOriginalNamespace() map[string][]*resource.Resource {
	groups := map[string][]*resource.Resource{}
	for _, namespace := range c.started {
		groups[namespace] = nil
	}
	maps.Copy(groups, c.groupedBy((*resset.Item).Original))
	return groups
}

func (c candidates) GroupedByCurrentNamespace() map[string][]*resource.Resource {
	return c.groupedBy((*resset.Item).Current)
}

func (c candidates) groupedBy(id func(*resset.Item) resid.ResId) map[string][]*resource.Resource {
	groups := map[string][]*resource.Resource{}
	for _, item := range c.items {
		namespace := id(item).EffectiveNamespace()
		groups[namespace] = append(groups[namespace], item.Resource)
	}
	delete(groups, resid.TotallyNotANamespace)
	return groups
}
