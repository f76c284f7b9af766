package phase1

import (
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/schema"
	"kgen/internal/value"
)

// patch applies p to the configs that it is for, and returns what is left of it for resources.
func (r *resolver) patch(v *resolved.Visit, p *layer.Patch, configs *configIndex) (left resolved.Patch, err error) {
	left.Patch = p
	if p.Target != nil {
		left.Docs = p.Docs
		if left.HitsConfig, err = r.patchByTarget(v, p, configs.all); left.HitsConfig {
			configs.forgetNames()
		}
		return left, err
	}
	for _, doc := range p.Docs {
		id := layer.IDOf(doc.Node)
		fitting := withID(configs.named(id.Name), id)
		if len(fitting) == 0 {
			r.misses = append(r.misses, miss{visit: v, pos: doc.Pos(), id: id, patch: p})
			left.Docs = append(left.Docs, doc)
			continue
		}
		if err := r.patchByIdentity(v, p, doc, fitting); err != nil {
			return left, err
		}
		if fitting[0].id().Name != id.Name { // a chart's name follows its release's
			configs.forgetNames()
		}
		left.HitsConfig = true
		if slices.ContainsFunc(r.resourcesSeenBy(v, id.Kind), func(other layer.ID) bool { return other.Key() == id.Key() }) {
			left.Docs = append(left.Docs, doc)
		}
	}
	return left, nil
}

func (r *resolver) patchByIdentity(v *resolved.Visit, p *layer.Patch, doc files.Document, fitting []*config) error {
	upper, err := readWritten(v, doc)
	if err != nil {
		return err
	}
	if fitting, err = belowBase(v.Layer, upper, fitting); err != nil {
		return err
	}
	if err := fromOneFile(doc.Pos(), "the patch of "+layer.IDOf(doc.Node).String(), fitting); err != nil {
		return err
	}
	for _, c := range fitting {
		if err := r.mergePatch(c, p, change{pos: doc.Pos(), writer: v.Layer}, upper); err != nil {
			return err
		}
	}
	return nil
}

func (r *resolver) patchByTarget(v *resolved.Visit, p *layer.Patch, configs []*config) (hit bool, err error) {
	selected, err := r.selectConfigs(v, p, configs)
	if err != nil || len(selected) == 0 || len(p.Docs)+len(p.Ops) == 0 {
		return len(selected) > 0, err
	}
	var upper value.Map
	if len(p.Docs) > 0 {
		if upper, err = readWritten(v, p.Docs[0]); err != nil {
			return false, err
		}
		if selected, err = belowBase(v.Layer, upper, selected); err != nil {
			return false, err
		}
	}
	for _, c := range selected {
		holds, err := p.Holds(c.id(), value.Bare(c.value()))
		switch {
		case err != nil:
			return false, err
		case !holds:
			continue
		case upper != nil:
			err = r.mergePatch(c, p, change{pos: p.Docs[0].Pos(), writer: v.Layer}, upper)
		default:
			err = r.jsonPatch(c, p, v.Layer)
		}
		if err != nil {
			return false, err
		}
		hit = true
	}
	return hit, nil
}

func (r *resolver) selectConfigs(v *resolved.Visit, p *layer.Patch, configs []*config) (selected []*config, err error) {
	target := p.Target
	for _, c := range configs {
		if c.deleted() {
			continue
		}
		if why := nearlySelects(p.Target, p.Docs, c); why != "" {
			r.warn(listConfigs(diag.Errorf(p.Pos, "the patch does not reach the %s %s: %s", c.role, c.id(), why), []*config{c}).
				WithHint("write `kind: %s` in the target, or the kind of the resource that it is for", c.id().Kind))
		}
		if !spellsKind(target, c.id()) {
			continue
		}
		fits, err := selects(target, c)
		if err != nil {
			return nil, p.BadSelector(err)
		}
		if fits {
			selected = append(selected, c)
		}
	}
	if len(selected) == 0 && target.Kind != "" {
		r.misses = append(r.misses, miss{visit: v, pos: p.Pos, id: layer.ID{Kind: target.Kind, Name: target.Name}, patch: p})
	}
	return selected, nil
}

// spellsKind is stricter than kustomize's selection, so that a broad target, written for
// resources, does not start to change configs.
func spellsKind(target *types.Selector, id layer.ID) bool {
	return target.Kind == id.Kind && (target.Name == id.Name || !isKubernetesKind(id))
}

func isKubernetesKind(id layer.ID) bool { return schema.IsKubernetesKind(id.APIVersion, id.Kind) }

func selects(target *types.Selector, c *config) (bool, error) {
	id := c.id()
	pattern, err := types.NewSelectorRegex(target)
	if err != nil || !pattern.MatchGvk(id.Gvk()) || !pattern.MatchName(id.Name) || !pattern.MatchNamespace(id.Key().Namespace) {
		return false, err
	}
	return layer.MatchesMetadata(yaml.NewRNode(value.Annotated(value.Map{"metadata": c.value()["metadata"]})), target)
}
