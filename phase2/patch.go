package phase2

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/jsonptr"
	"kgen/internal/kfile"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/merge"
	"kgen/internal/resolved"
)

// lowerPatches turns each patch into a step in its place. The step picks the resources and words
// the errors; kustomize's own code changes them.
//
//nolint:staticcheck // two of the fields are deprecated, and still in use
func (l *lowering) lowerPatches(v *resolved.Visit, k *types.Kustomization) {
	k.PatchesStrategicMerge, k.Patches, k.PatchesJson6902 = nil, nil, nil
	var merges []resolved.Patch // kustomize runs that whole field as one transformer
	for _, p := range v.Patches {
		switch p.Field {
		case kfile.PatchesStrategicMerge:
			merges = append(merges, p)
		case kfile.Patches:
			k.Patches = append(k.Patches, l.call(l.patchStep(v, p))...)
		default:
			k.PatchesJson6902 = append(k.PatchesJson6902, l.call(l.patchStep(v, p))...)
		}
	}
	if len(merges) > 0 {
		k.PatchesStrategicMerge = []types.PatchStrategicMerge{types.PatchStrategicMerge(l.view.Step(l.patchStep(v, merges...)))}
	}
}

func (l *lowering) patchStep(v *resolved.Visit, patches ...resolved.Patch) kust.Step {
	return func(m resmap.ResMap) error {
		for _, p := range patches {
			if p.Target != nil {
				l.report(v, l.patchByTarget(v, m, p))
				continue
			}
			for _, doc := range p.Docs {
				l.report(v, l.patchByIdentity(v, m, p, doc))
			}
		}
		return nil
	}
}

func (l *lowering) patchByIdentity(v *resolved.Visit, m resmap.ResMap, p resolved.Patch, doc files.Document) error {
	patch, id := asPatch(p, doc), layer.IDOf(doc.Node)
	switch matches := m.GetMatchingResourcesByAnyId(patch.OrgId().Equals); len(matches) {
	case 0:
		return l.missed(v, withResources(diag.Errorf(doc.Pos(), "no resource matches the patch of %s", id), v, nearMatches(m, id)).
			WithHint("give the patch the resource's apiVersion, kind, name and namespace, or a target"))
	case 1:
		return l.mergePatch(p, doc, matches[0], patch)
	default:
		return withResources(diag.Errorf(doc.Pos(), "the patch needs one resource, but %d match %s", len(matches), id), v, matches).
			WithHint("use the present name and namespace of one of them, or a target")
	}
}

func asPatch(p resolved.Patch, doc files.Document) *resource.Resource {
	patch := &resource.Resource{RNode: *doc.Node.Copy()}
	if p.HitsConfig { // kgen's annotations were for the config
		for name := range patch.GetAnnotations() {
			if strings.HasPrefix(name, "kgen/") {
				_ = errors.Join(patch.PipeE(yaml.ClearAnnotation(name)), yaml.ClearEmptyAnnotations(&patch.RNode))
			}
		}
	}
	if p.Options.AllowNameChange {
		patch.AllowNameChange()
	}
	if p.Options.AllowKindChange {
		patch.AllowKindChange()
	}
	return patch
}

func (l *lowering) mergePatch(p resolved.Patch, doc files.Document, r, patch *resource.Resource) (err error) {
	defer diag.Recover(doc.Pos(), &err)
	id, before, original := layer.IDOf(&r.RNode), r.RNode, identityOf(r.OrgId())
	if p.Field == kfile.Patches && p.Target == nil { // kustomize has these two ways, which differ in details
		err = r.ApplySmPatch(patch)
	} else {
		err = kust.Only(r).ApplySmPatch(resource.MakeIdSet([]*resource.Resource{r}), patch)
	}
	if err != nil {
		r.RNode = before // a failed patch empties the resource
		return diag.Errorf(doc.Pos(), "patch fails on %s: %s", id, l.scrub(err.Error())).
			WithHint("give each field the type that it has in the resource")
	}
	if r.IsNilOrEmpty() {
		l.diamonds.deleted[original] = true
	}
	return nil
}

func (l *lowering) patchByTarget(v *resolved.Visit, m resmap.ResMap, p resolved.Patch) error {
	if len(p.Docs)+len(p.Ops) == 0 && !p.RequireMatch {
		return nil
	}
	selected, err := selectResources(m, p)
	if err != nil {
		return err
	}
	if len(selected) == 0 && p.RequireMatch && !p.HitsConfig {
		return l.missed(v, diag.Errorf(p.Pos, "the patch selects nothing, and has requireMatch").
			WithHint("correct the target or its conditions, or remove the option"))
	}
	for _, r := range selected {
		before := layer.IDOf(&r.RNode)
		if len(p.Docs) > 0 {
			err = l.mergePatch(p, p.Docs[0], r, asPatch(p, p.Docs[0]))
		} else if len(p.Ops) > 0 {
			err = l.jsonPatch(p, r)
		}
		if errors.Is(err, jsonptr.ErrTooMuchCopied) {
			r.SetYNode(nil) // or the patches after this one would each be slow to fail
		}
		if !r.IsNilOrEmpty() && layer.IDOf(&r.RNode) != before {
			l.renames = append(l.renames, rename{p.Pos, before, layer.IDOf(&r.RNode)})
		}
		l.report(v, err)
	}
	return nil
}

func selectResources(m resmap.ResMap, p resolved.Patch) (selected []*resource.Resource, err error) {
	candidates, err := m.Select(*p.Target)
	if err != nil {
		return nil, p.BadSelector(err)
	}
	if !p.Conditional() {
		return candidates, nil
	}
	for _, r := range candidates {
		visible := r.DeepCopy() // conditions must not see kustomize's own annotations
		err := merge.DropHash(visible)
		content, contentErr := merge.Content(visible)
		if err != nil || contentErr != nil {
			return nil, notData(p, r)
		}
		holds, err := p.Holds(layer.IDOf(&r.RNode), content)
		if err != nil {
			return nil, err
		}
		if holds {
			selected = append(selected, r)
		}
	}
	return selected, nil
}

func (l *lowering) jsonPatch(p resolved.Patch, r *resource.Resource) (err error) {
	defer diag.Recover(p.Pos, &err)
	id, before, ops := layer.IDOf(&r.RNode), r.RNode, p.JSON
	if p.Extended() {
		plain, err := plainOps(p, r)
		if err != nil || len(plain) == 0 {
			return err
		}
		ops, _ = json.Marshal(plain) // they were JSON before
	} else if slices.ContainsFunc(p.Ops, func(op jsonptr.Op) bool { return op.Op == "copy" }) {
		if _, err := plainOps(p, r); errors.Is(err, jsonptr.ErrTooMuchCopied) {
			return err
		}
	}
	patcher, err := kust.JSONPatcher(ops, p.Field == kfile.Patches)
	if err == nil {
		err = patcher.Transform(kust.Only(r))
	}
	if err == nil {
		return nil
	}
	r.RNode = before // a failed patch empties the resource
	// kustomize names neither the operation nor the resource, so go through them one by one.
	if _, explained := plainOps(p, r); explained != nil {
		return explained
	}
	return diag.Errorf(p.Text.Start, "patch fails on %s: %s", id, l.scrub(err.Error())).WithHint("correct the patch")
}

func notData(p resolved.Patch, r *resource.Resource) error {
	return diag.Errorf(p.Pos, "%s cannot be patched: it is not valid JSON data", layer.IDOf(&r.RNode)).
		WithHint("look for a duplicate key, or a key that is not a string")
}

// plainOps works out the standard operations that a patch amounts to on r.
func plainOps(p resolved.Patch, r *resource.Resource) ([]jsonptr.Op, error) {
	seen := r.DeepCopy()
	if p.Field == kfile.Patches { // by then kustomize will have added annotations
		_ = seen.PipeE(yaml.LookupCreate(yaml.MappingNode, "metadata", "annotations"))
	}
	for _, name := range []string{kust.PreviousNames, kust.PreviousNamespaces, kust.PreviousKinds} { // these grow with every patch
		_ = seen.PipeE(yaml.Lookup("metadata", "annotations"), yaml.Clear(name))
	}
	doc, err := seen.MarshalJSON()
	if err != nil {
		return nil, notData(p, r)
	}
	patcher := jsonptr.Patcher{Doc: doc, Options: jsonptr.Options{Create: p.CreateMissingPath, Ignore: p.IgnoreMissingPath, Lax: true}}
	var plain [][]jsonptr.Op
	for i, op := range p.Ops {
		ops, err := patcher.Apply(op)
		if err != nil {
			return nil, p.Failed(i, layer.IDOf(&r.RNode), err)
		}
		plain = append(plain, ops)
	}
	return slices.Concat(plain...), nil
}
