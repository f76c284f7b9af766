package phase1

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"kgen/internal/files"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/value"
)

// mayRename reports whether a layer could change the id of a generated resource in other ways than
// by its namespace, prefix and suffix. own are the configs that it declares.
func mayRename(v *resolved.Visit, own []*config) bool {
	return v.Unseen || slices.ContainsFunc(v.Layer.Patches, patchMayRename) ||
		slices.ContainsFunc(v.Replacements, replacementMayRename) || slices.ContainsFunc(own, transformerMayRename)
}

// isID takes the steps of a field's path.
func isID(steps []string) bool {
	return len(steps) == 0 || slices.Contains([]string{"apiVersion", "kind", "metadata", "metadata/name", "metadata/namespace"}, strings.Join(steps, "/"))
}

func patchMayRename(p *layer.Patch) bool {
	if p.Target != nil && !mayBeGenerated(p.Target.Kind) ||
		p.Target == nil && !slices.ContainsFunc(p.Docs, func(doc files.Document) bool { return mayBeGenerated(doc.Node.GetKind()) }) {
		return false
	}
	for _, op := range p.Ops {
		if op.Op != "test" && isID(strings.Split(op.Path, "/")[1:]) {
			return true
		}
	}
	return p.Options.AllowNameChange || p.Options.AllowKindChange
}

func replacementMayRename(r resolved.Replacement) bool {
	return slices.ContainsFunc(r.Targets, func(target *types.TargetSelector) bool {
		return mayBeGenerated(target.Select.Kind) &&
			slices.ContainsFunc(target.FieldPaths, func(path string) bool { return isID(strings.Split(path, ".")) })
	})
}

// mayBeGenerated guesses from a target's kind. Phase two checks that outputs which shared a run did merge.
func mayBeGenerated(kind string) bool {
	return kind == "" || kind == "Secret" || kind == "ConfigMap" || strings.ContainsAny(kind, `.*+?|[(\`)
}

func transformerMayRename(c *config) bool {
	if c.role != layer.Transformer || c.deleted() {
		return false
	}
	if !c.id().Builtin() {
		return true
	}
	switch c.id().Kind {
	case kust.ReplacementTransformer:
		return slices.ContainsFunc(c.replacements, replacementMayRename)
	case kust.PatchTransformer, kust.JSONPatchTransformer, kust.MergePatchTransformer:
		patches, _ := patchesOf(c) // finishBuiltin reports a broken one
		return slices.ContainsFunc(patches, patchMayRename)
	case "NamespaceTransformer", "HashTransformer":
		return true
	}
	// The others change only the fields that their configs list.
	renames := scalarOf(c.value(), "targetFilePath").Text() != ""
	value.EachScalar(c.value(), func(field string, s value.Scalar) {
		if field = strings.ToLower(field); field == "fieldspecs.path" || field == "targets.fieldpath" {
			renames = renames || isID(strings.Split(s.Text(), "/"))
		}
	})
	return renames
}
