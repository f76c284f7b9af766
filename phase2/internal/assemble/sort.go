package assemble

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"kgen/internal/diag"
	"kgen/internal/kfile"
	"kgen/phase2/internal/resset"
)

func checkSortOptions(file *kfile.File) error {
	options := file.Plain.SortOptions
	switch orders := []string{string(types.LegacySortOrder), string(types.FIFOSortOrder)}; {
	case options == nil:
	case !slices.Contains(orders, string(options.Order)):
		return diag.Errorf(file.Pos("sortOptions", "order"), "sortOptions.order cannot be %q", options.Order).WithHint("%s", diag.Choose(string(options.Order), orders))
	case options.Order == types.FIFOSortOrder && options.LegacySortOptions != nil:
		return diag.Errorf(file.Pos("sortOptions", "legacySortOptions"), "legacySortOptions is set, but the order is fifo").WithHint("remove it, or use the order legacy")
	}
	return nil
}

// sort puts the resources in the order that the top kustomization asks for, or else the flag.
func (w *walk) sort(items []*resset.Item) {
	options, flag := w.recipe.root.Layer.File.Plain.SortOptions, w.recipe.options.Reorder
	if options != nil && flag != "" && flag != krusty.ReorderOptionUnspecified {
		w.recipe.options.Print("Warning: sortOptions in the kustomization overrides --reorder.")
	}
	switch {
	case options == nil && flag != krusty.ReorderOptionNone:
		sortLegacy(items, nil)
	case options != nil && options.Order == types.LegacySortOrder:
		sortLegacy(items, options.LegacySortOptions)
	}
}

// sortLegacy orders by kind, and then by namespace and name. custom may be nil. With two kinds
// called Namespace the order is no true one, so it takes kustomize's algorithm to get its result.
func sortLegacy(items []*resset.Item, custom *types.LegacySortOptions) {
	sorter := legacySorter{items: items, custom: custom}
	for _, item := range items {
		id := item.Current()
		sorter.names = append(sorter.names, cmp.Or(id.Namespace, "~X")+"|"+cmp.Or(id.Name, "~N"))
	}
	sort.Sort(sorter)
}

type legacySorter struct {
	items  []*resset.Item
	names  []string
	custom *types.LegacySortOptions
}

func (s legacySorter) Len() int { return len(s.items) }

func (s legacySorter) Swap(i, j int) {
	s.items[i], s.items[j] = s.items[j], s.items[i]
	s.names[i], s.names[j] = s.names[j], s.names[i]
}

func (s legacySorter) Less(i, j int) bool {
	if a, b := s.items[i].Current().Gvk, s.items[j].Current().Gvk; !a.Equals(b) {
		return compareKinds(a, b, s.custom) < 0
	}
	return s.names[i] < s.names[j]
}

func compareKinds(a, b resid.Gvk, custom *types.LegacySortOptions) int {
	text := func(gvk resid.Gvk) string {
		return cmp.Or(gvk.Group, "~G") + "_" + cmp.Or(gvk.Version, "~V") + "_" + cmp.Or(gvk.Kind, "~K")
	}
	switch {
	case a.Kind == types.NamespaceKind && b.Kind == types.NamespaceKind && (a.Group == "" || b.Group == ""):
		return strings.Compare(text(b), text(a)) // Kubernetes' own comes first
	case custom != nil:
		return cmp.Or(customRank(a.Kind, custom)-customRank(b.Kind, custom), strings.Compare(text(a), text(b)))
	case a.IsLessThan(b):
		return -1
	}
	return 1
}

// customRank goes by the last place in which a kind is listed.
func customRank(kind string, custom *types.LegacySortOptions) (rank int) {
	for i, listed := range custom.OrderFirst {
		if listed == kind {
			rank = i - len(custom.OrderFirst)
		}
	}
	for i, listed := range custom.OrderLast {
		if listed == kind {
			rank = i + 1
		}
	}
	return rank
}
