package nearmiss

import (
	"slices"
	"strings"

	"kgen/internal/diag"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/phase1/internal/config"
	"kgen/phase1/internal/sharing"
)

// Misfit returns an error for a --set that fits no config if it cannot fit a resource either, and else nil.
func Misfit(root *resolved.Visit, a Assignment, someAreUnseen bool) error {
	if someAreUnseen || mayFitResource(root, a) {
		return nil
	}
	var present []layer.ID
	for _, c := range notDeleted(a.Reach) {
		present = append(present, c.ID())
	}
	for _, ofKind := range root.Layer.ResourcesInFiles() {
		present = append(present, ofKind...)
	}
	return a.FitsNothing(present)
}

func mayFitResource(root *resolved.Visit, a Assignment) bool {
	inFiles := root.ResourcesInFiles(a.Kind)
	if slices.ContainsFunc(inFiles, func(id layer.ID) bool { return a.Name == "" || strings.Contains(a.Name, id.Name) }) {
		return true
	}
	isConfigKind := slices.ContainsFunc(a.Reach, func(c *config.Config) bool { return c.ID().Kind == a.Kind && !c.ID().IsKubernetes() })
	if isConfigKind && len(inFiles) == 0 {
		return false
	}
	for v := range root.All() {
		if slices.ContainsFunc(v.Layer.Patches, sharing.PatchMayRename) || len(v.Layer.Replacements) > 0 {
			return true
		}
	}
	return slices.ContainsFunc(notDeleted(a.Reach), func(c *config.Config) bool { return c.Role != layer.Validator })
}

// misspeltKind is for a --set that only a plugin's output could fit.
func (r *Report) misspeltKind(root *resolved.Visit, a Assignment) {
	near := config.Filter(a.Reach, func(c *config.Config) bool {
		kind := c.ID().Kind
		return kind != a.Kind && (strings.EqualFold(kind, a.Kind) || isSlip(kind, a.Kind))
	})
	isResourceKind := len(root.ResourcesInFiles(a.Kind)) > 0 || layer.ID{APIVersion: "v1", Kind: a.Kind}.IsKubernetes()
	if len(near) > 0 && !isResourceKind {
		problem := diag.Errorf(a.Pos(), "this fits no config, and no resource in a file")
		r.warn(config.List(problem, near).WithHint("did you mean %s?", near[0].ID().Kind))
	}
}
