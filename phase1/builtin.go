package phase1

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/kfile"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/value"
)

// finishBuiltin reads the patches and replacements in a builtin's config, so that phase two applies
// them as it does a kustomization's own.
func (r *resolver) finishBuiltin(c *config, final *resolved.Config) error {
	kinds := slices.Sorted(maps.Keys(kust.Transformers))
	if c.role == layer.Generator {
		kinds = slices.Sorted(maps.Keys(kust.Generators))
	}
	if !slices.Contains(kinds, final.Kind) {
		return diag.Errorf(c.pos(), "%s is not a builtin %s", final.Kind, c.role).WithHint("%s", diag.Choose(final.Kind, kinds))
	}
	if final.Kind == kust.ReplacementTransformer {
		return r.finishReplacements(c, final)
	}
	patches, err := patchesOf(c)
	for _, p := range patches {
		final.Patches = append(final.Patches, resolved.Patch{Patch: p, Docs: p.Docs})
	}
	if c.visit.Layer.Disk.MaySkip(err) {
		c.visit.Unseen = true
		return nil
	}
	return err
}

// fieldOf returns a field as a builtin reads it: in any letter case.
func fieldOf(config any, name string) any {
	fields, _ := config.(value.Map)
	for key, item := range fields {
		if fields[name] == nil && strings.EqualFold(key, name) {
			return item
		}
	}
	return fields[name]
}

func scalarOf(config any, name string) value.Scalar {
	s, _ := fieldOf(config, name).(value.Scalar)
	return s
}

func wrongType(c *config) error {
	return diag.Errorf(c.pos(), "%s has a field of the wrong type", c.id()).WithHint("check the indentation and the dashes")
}

// patchesOf returns the patches in the config of one of the three builtins that apply some.
func patchesOf(c *config) ([]*layer.Patch, error) {
	config := c.value()
	var texts []files.Text
	var problems []error
	add := func(s value.Scalar, isPath bool) {
		if s.Text() == "" {
			return
		}
		text := inlineText(s)
		err := text.Guard()
		if isPath {
			text, err = s.Writer.LoadYAML(s.Text())
		}
		texts = append(texts, text)
		if err != nil {
			problems = append(problems, diag.At(s.Pos, err))
		}
	}
	field := map[string]string{
		kust.PatchTransformer: kfile.Patches, kust.JSONPatchTransformer: kfile.PatchesJSON6902, kust.MergePatchTransformer: kfile.PatchesStrategicMerge,
	}[c.id().Kind]
	switch field {
	case "":
		return nil, nil
	case kfile.PatchesStrategicMerge:
		value.EachScalar(fieldOf(config, "paths"), func(_ string, s value.Scalar) {
			_, notInline := inlineText(s).Documents()
			add(s, notInline != nil)
		})
		add(scalarOf(config, "patches"), false)
	case kfile.Patches:
		inline := scalarOf(config, "patch")
		inline.Value = strings.TrimSpace(inline.Text())
		add(inline, false)
		add(scalarOf(config, "path"), true)
	default:
		add(scalarOf(config, "jsonOp"), false)
		add(scalarOf(config, "path"), true)
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return parsePatches(c, field, texts)
}

func parsePatches(c *config, field string, texts []files.Text) (patches []*layer.Patch, err error) {
	var written struct {
		Target  *types.Selector
		Options types.PatchArgs
	}
	if field != kfile.PatchesStrategicMerge && yaml.Unmarshal(value.JSON(c.value()), &written) != nil {
		return nil, wrongType(c)
	}
	if len(texts) == 0 || len(texts) > 1 && field != kfile.PatchesStrategicMerge {
		return nil, diag.Errorf(c.pos(), "%s needs either a path or an inline patch", c.id()).WithHint("give exactly one of the two")
	}
	for _, text := range texts {
		p := &layer.Patch{Patch: kfile.Patch{Field: field, Target: written.Target, Options: written.Options}, Pos: c.pos(), Text: text}
		if err := p.Parse(); err != nil {
			return nil, err
		}
		patches = append(patches, p)
	}
	if field == kfile.PatchesStrategicMerge && !slices.ContainsFunc(patches, func(p *layer.Patch) bool { return len(p.Docs) > 0 }) {
		return nil, diag.Errorf(c.pos(), "the patch of %s is empty", c.id()).WithHint("fill it, or remove the config")
	}
	return patches, nil
}

// inlineText returns YAML that a config holds in a string.
func inlineText(s value.Scalar) files.Text {
	text := files.Text{Start: s.Pos, Bytes: []byte(s.Text())}
	if strings.Contains(s.Text(), "\n") && s.Pos.Line > 0 {
		text.Start.Line++ // a block starts below its key
	}
	return text
}

// replacementsOf returns the replacements in the config of a ReplacementTransformer.
func replacementsOf(c *config, config value.Map) (all []layer.Replacement, err error) {
	written := fieldOf(config, "replacements")
	items, isList := written.(value.List)
	if written != nil && !value.IsNull(written) && !isList {
		return nil, wrongType(c)
	}
	for _, item := range items {
		var field types.ReplacementField
		if yaml.Unmarshal(value.JSON(item), &field) != nil {
			return nil, wrongType(c)
		}
		replacements, readErr := layer.ReadReplacements(field, value.Pos(item), scalarOf(item, "path").Writer.LoadYAML)
		all, err = append(all, replacements...), errors.Join(err, readErr)
	}
	return all, err
}
