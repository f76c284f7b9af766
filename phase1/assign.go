package phase1

import (
	"slices"
	"strings"

	"kgen/internal/diag"
	"kgen/internal/jsonptr"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/value"
	"kgen/phase1/internal/paths"
)

// assign applies --set to the configs, after all that the tree says.
func (r *resolver) assign(configs []*config) {
	top := r.root.Layer
	for _, a := range r.tree.Assignments {
		hit := false
		for _, c := range configs {
			if c.deleted() || !isAssigned(a, c) {
				continue
			}
			hit = true
			patcher := jsonptr.Patcher{Doc: value.JSON(c.value())}
			plain, err := patcher.Set(a.Pointer, a.Value)
			var changed value.Map
			if err == nil {
				changed, err = applyOps(c.value(), plain, func(bare any) any { return value.At(a.Pos(), top.Root, bare) })
			}
			if err == nil {
				r.warnOfSlips(c.id(), c.value(), changed)
				err = r.revise(c, change{pos: a.Pos(), writer: top}, changed)
			}
			if err != nil {
				r.check(r.root, a.Failed(c.id(), err))
			}
		}
		r.root.Assignments = append(r.root.Assignments, resolved.Assignment{Assignment: a, HitsConfig: hit})
		var misfit error
		if !hit && !r.mayFitLater(a, configs) {
			misfit = a.FitsNothing(r.everything(configs))
		} else if !hit {
			r.warnOfMisspeltKind(a, configs)
		}
		r.plan.Misfits = append(r.plan.Misfits, misfit)
	}
}

// warnOfMisspeltKind is for a --set that only a plugin's output could fit.
func (r *resolver) warnOfMisspeltKind(a layer.Assignment, configs []*config) {
	near := slices.DeleteFunc(slices.Clone(configs), func(c *config) bool {
		kind := c.id().Kind
		return kind == a.Kind || !strings.EqualFold(kind, a.Kind) && !isSlip(kind, a.Kind)
	})
	if len(near) > 0 && len(r.resourcesSeenBy(r.root, a.Kind)) == 0 && !isKubernetesKind(layer.ID{APIVersion: "v1", Kind: a.Kind}) {
		r.warn(listConfigs(diag.Errorf(a.Pos(), "this fits no config, and no resource in a file"), near).WithHint("did you mean %s?", near[0].id().Kind))
	}
}

// isAssigned asks for a name where the kind is also a resource's.
func isAssigned(a layer.Assignment, c *config) bool {
	if a.Kind != c.id().Kind {
		return false
	}
	if a.Name == "" {
		return !isKubernetesKind(c.id())
	}
	return slices.ContainsFunc(c.history, func(rev revision) bool { return paths.IDOf(rev.value).Name == a.Name })
}

// everything lists the configs, and the resources as far as files can tell.
func (r *resolver) everything(configs []*config) (ids []layer.ID) {
	for _, c := range configs {
		if !c.deleted() {
			ids = append(ids, c.id())
		}
	}
	for _, ofKind := range r.resourcesInFiles(r.root.Layer) {
		ids = append(ids, ofKind...)
	}
	return ids
}

// mayFitLater reports whether an assignment that fits no config could fit a resource.
func (r *resolver) mayFitLater(a layer.Assignment, configs []*config) bool {
	inFiles := r.resourcesSeenBy(r.root, a.Kind)
	if r.unseen || slices.ContainsFunc(inFiles, func(id layer.ID) bool { return a.Name == "" || strings.Contains(a.Name, id.Name) }) {
		return true
	}
	isConfigKind := slices.ContainsFunc(configs, func(c *config) bool { return c.id().Kind == a.Kind && !isKubernetesKind(c.id()) })
	if isConfigKind && len(inFiles) == 0 {
		return false
	}
	for v := range r.root.All() {
		if slices.ContainsFunc(v.Layer.Patches, patchMayRename) || len(v.Layer.Replacements) > 0 {
			return true
		}
	}
	return slices.ContainsFunc(configs, func(c *config) bool { return !c.deleted() && c.role != layer.Validator })
}
