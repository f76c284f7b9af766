package phase2

import (
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/merge"
	"kgen/internal/resolved"
)

// absorb returns the step that adds the generators' output to a layer, in the order of declaration.
func (l *lowering) absorb(v *resolved.Visit, generators []*generator) kust.Step {
	return func(m resmap.ResMap) error {
		for _, g := range generators {
			for _, generated := range g.output {
				r := generated.DeepCopy() // the output must outlast this run
				if err := kust.Only(r).AddOriginAnnotation(g.origin); err != nil {
					return err
				}
				l.report(v, l.absorbOne(v, m, g, r))
				m.DropEmpties()
			}
		}
		return nil
	}
}

func (l *lowering) absorbOne(v *resolved.Visit, m resmap.ResMap, g *generator, r *resource.Resource) error {
	id, behavior := layer.IDOf(&r.RNode), r.Behavior()
	if id.Key() == g.Key() && len(g.overrides) > 0 {
		l.warn(g.errorf("generates a resource with its config's identity, and a patch with no target reaches only the config").
			WithHint("give the config another name"))
	}
	changes := behavior == types.BehaviorMerge || behavior == types.BehaviorReplace
	matches := matching(r.CurId(), changes && !g.Builtin(), m.GetMatchingResourcesByAnyId)
	switch {
	case !changes && len(matches) > 0:
		return withResources(g.errorf("generates %s, which is already there", id), v, matches).
			WithHint("rename one, or annotate the generated one `%s: merge` or `replace`", kust.Behavior)
	case len(matches) > 1:
		return withResources(g.errorf("cannot %s %s: %d resources fit", behavior, id, len(matches)), v, matches).
			WithHint("give it the present name and namespace of one of them")
	case len(matches) == 0 && (!changes || behavior == types.BehaviorReplace && len(g.overrides) > 0):
		return m.Append(r)
	case len(matches) == 0:
		return l.missed(v, withResources(g.errorf("cannot %s %s: no such resource exists", behavior, id), v, nearMatches(m, id)).
			WithHint("correct its name or namespace, or remove its behavior to create it"))
	}

	var err error
	switch old := matches[0]; {
	case g.Builtin(): // kustomize's own generators keep kustomize's rules
		err = m.AbsorbAll(kust.Only(r))
	case behavior == types.BehaviorReplace:
		err = r.CopyMergeMetaDataFieldsFrom(old)
		old.RNode = r.RNode
	default:
		if err = merge.Into(old, r); err == nil && !r.NeedHashSuffix() && !old.IsNilOrEmpty() {
			err = merge.DropHash(old)
		}
	}
	if err != nil {
		return g.errorf("cannot %s %s: %s", behavior, id, l.scrub(err.Error())).
			WithHint("give each field the type that it has in the existing resource")
	}
	return nil
}

// matching finds resources by any name that they have had. If loosely, an id with no namespace
// that finds none tries all namespaces.
func matching[T any](id resid.ResId, loosely bool, find func(resmap.IdMatcher) []T) []T {
	matches := find(id.Equals)
	if len(matches) == 0 && loosely && id.Namespace == "" {
		return find(id.GvknEquals)
	}
	return matches
}
