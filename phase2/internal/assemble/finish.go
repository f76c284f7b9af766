package assemble

import (
	"cmp"
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/api/builtins" //nolint:staticcheck // deprecated, but the only public door to the builtins
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provenance"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"kgen/internal/diag"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/trace"
	"kgen/internal/value"
	"kgen/phase2/internal/resset"
)

// finish is the one pass that comes after all layers.
func (w *walk) finish(set *resset.Set) ([]*resset.Item, error) {
	root := w.recipe.root
	k := &root.Layer.File.Plain
	w.giveLateNames(set)
	if err := w.addHashes(set); err != nil {
		return nil, err
	}
	w.joiner.SettleExcept(root, set, isDroppedInTime)
	if err := w.fixReferences(set); err != nil {
		return nil, err
	}
	if err := w.expandVars(set); err != nil {
		return nil, err
	}
	w.joiner.SettleExcept(root, set, isDroppedInTime)

	var items, local []*resset.Item
	for _, item := range set.Items() {
		if _, err := item.GetValidatedMetadata(); err != nil {
			return nil, diag.Errorf(cmp.Or(renamedAt(item), item.Pos), "%s is left without a kind or a name", resset.IDOf(item.Original())).
				WithHint("to remove a resource, use `$patch: delete`")
		}
		if kust.IsLocalConfig(&item.RNode) {
			local = append(local, item)
		} else {
			items = append(items, item)
		}
	}
	w.noteLateUses()
	w.joiner.CheckRuns(root, items)
	w.sort(items)

	if w.recipe.options.ManagedByLabel || hasBuildMetadata(k, types.ManagedByLabelOption) {
		label := map[string]string{konfig.ManagedbyLabelKey: "kustomize-" + provenance.GetProvenance().Semver()}
		s := &step{Step: trace.Step{Action: "buildMetadata", Pos: root.Layer.File.Pos("buildMetadata"), Visit: root, Reads: trace.OwnText}}
		labeller := &builtins.LabelTransformerPlugin{Labels: label, FieldSpecs: types.FsSlice{{Path: "metadata/labels", CreateIfNotPresent: true}}}
		for _, item := range items {
			if err := w.applyBuiltin(labeller, &s.Step, set, item); err != nil {
				return nil, err
			}
		}
	}
	for _, item := range slices.Concat(items, local) {
		if err := dropBookkeeping(item.Resource, k); err != nil {
			return nil, diag.Errorf(item.Pos, "%s has invalid metadata", item.ID()).WithHint("make metadata and its annotations maps")
		}
	}
	if w.trace != nil {
		w.trace.Resources = traced(items)
		w.trace.Local = traced(local)
		w.trace.Departures = w.log.Departures
		for _, item := range set.Deleted {
			w.trace.Deleted = append(w.trace.Deleted, &trace.Resource{History: item.History, IDs: idsOf(item)})
		}
	}
	return items, nil
}

// isDroppedInTime reports whether kustomize would drop one of two colliding resources as a local
// config before it noticed. It can tell them apart only if their ids are spelt differently.
func isDroppedInTime(a, b *resset.Item) bool {
	return a.Current() != b.Current() && (kust.IsLocalConfig(&a.RNode) || kust.IsLocalConfig(&b.RNode))
}

func renamedAt(item *resset.Item) diag.Pos {
	if item.RenamedBy == nil {
		return diag.Pos{}
	}
	return item.RenamedBy.Pos
}

func (w *walk) addHashes(set *resset.Set) error {
	hasher := builtins.NewHashTransformerPlugin()
	if err := hasher.Config(kust.Helpers("", nil), nil); err != nil {
		return err
	}
	for _, item := range set.Items() {
		if item.IsHashed = item.NeedHashSuffix(); item.IsHashed {
			if err := w.applyBuiltin(hasher, &trace.Step{Action: trace.Hash, Pos: item.Pos, Reads: trace.OwnText}, set, item); err != nil {
				return err
			}
		}
	}
	return nil
}

// dropBookkeeping keeps only what buildMetadata asks for. As in kustomize, every annotation ends as a string.
func dropBookkeeping(r *resource.Resource, k *types.Kustomization) error {
	annotations := r.GetAnnotations()
	maps.DeleteFunc(annotations, func(name, _ string) bool {
		asked := name == kust.Origin && hasBuildMetadata(k, types.OriginAnnotations) ||
			name == kust.Transformations && hasBuildMetadata(k, types.TransformerAnnotations)
		return kust.IsBookkeeping(name) && !asked
	})
	return r.SetAnnotations(annotations)
}

// traced leaves out what cannot be printed, which printing reports.
func traced(items []*resset.Item) (all []*trace.Resource) {
	for _, item := range items {
		decoded, err := value.Decode(&item.RNode)
		content, isMap := decoded.(map[string]any)
		if err != nil || !isMap {
			continue
		}
		all = append(all, &trace.Resource{
			History: item.History, IDs: idsOf(item), ClusterScoped: item.Current().IsClusterScoped(), Value: item.History.Printed(content, item.Pos),
		})
	}
	return all
}

func idsOf(item *resset.Item) (ids []layer.ID) {
	for _, id := range item.IDs() {
		ids = append(ids, resset.IDOf(id))
	}
	return ids
}
