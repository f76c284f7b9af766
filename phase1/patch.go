package phase1

import (
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/jsonptr"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
)

// patch applies p to the configs that it is for, and returns what is left of it for resources.
func (r *resolver) patch(v *resolved.Visit, p *layer.Patch, configs *reach) (resolved.Patch, error) {
	left := resolved.Patch{Patch: p}
	if p.Target != nil {
		left.Docs = p.Docs
		var err error
		left.HitsConfig, err = r.patchByTarget(v, p, configs.all)
		if left.HitsConfig {
			configs.byName = nil
		}
		return left, err
	}
	for _, doc := range p.Docs {
		id := layer.IDOf(doc.Node)
		fitting := withID(configs.named(id.Name), id)
		if len(fitting) == 0 {
			r.misses = append(r.misses, miss{visit: v, pos: doc.Pos(), id: id})
			left.Docs = append(left.Docs, doc)
			continue
		}
		change, err := signPatch(v, doc)
		if err != nil {
			return left, err
		}
		if fitting, err = belowBase(v.Layer, change, fitting); err != nil {
			return left, err
		}
		if err := fromOneFile(doc.Pos(), "the patch of "+id.String(), fitting); err != nil {
			return left, err
		}
		for _, c := range fitting {
			if err := mergeInto(c, p, doc.Pos(), change); err != nil {
				return left, err
			}
		}
		left.HitsConfig = true
		if slices.ContainsFunc(r.resourcesSeenBy(v, id.Kind), func(other layer.ID) bool { return other.Key() == id.Key() }) {
			left.Docs = append(left.Docs, doc)
		}
	}
	return left, nil
}

func signPatch(v *resolved.Visit, doc files.Document) (object, error) {
	change, err := signDocument(v.Layer, doc.Node, doc)
	if err != nil {
		return nil, err
	}
	return change, checkAnnotations(doc.Pos(), change)
}

// mergeInto applies a strategic merge patch which, as in kustomize, keeps the config's identity.
func mergeInto(c *config, p *layer.Patch, pos diag.Pos, change object) error {
	before := c.value()
	value, err := c.changedBy(change)
	if value != nil {
		value = with(value, before["apiVersion"], "apiVersion")
		value = with(value, get(before, "metadata", "namespace"), "metadata", "namespace")
		if !p.Options.AllowKindChange {
			value = with(value, before["kind"], "kind")
		}
		if !p.Options.AllowNameChange {
			value = with(value, get(before, "metadata", "name"), "metadata", "name")
		}
	}
	if err == nil {
		c.revise(pos, value)
	}
	return err
}

func (r *resolver) patchByTarget(v *resolved.Visit, p *layer.Patch, configs []*config) (hit bool, err error) {
	selected, err := r.selectConfigs(v, p, configs)
	if err != nil || len(selected) == 0 {
		return false, err
	}
	var change object
	if len(p.Docs) > 0 {
		if change, err = signPatch(v, p.Docs[0]); err != nil {
			return false, err
		}
		if selected, err = belowBase(v.Layer, change, selected); err != nil {
			return false, err
		}
	}
	for _, c := range selected {
		doc, _ := jsonptr.Decode(toJSON(c.value()))
		holds, err := p.Holds(c.id(), doc)
		switch {
		case err != nil:
			return false, err
		case !holds:
			continue
		case change != nil:
			err = mergeInto(c, p, p.Docs[0].Pos(), change)
		default:
			err = applyJSONPatch(c, p, v.Layer)
		}
		if err != nil {
			return false, err
		}
		hit = true
	}
	return hit, nil
}

// selectConfigs is stricter than kustomize's selection, so that a broad target, written for
// resources, does not start to change configs.
func (r *resolver) selectConfigs(v *resolved.Visit, p *layer.Patch, configs []*config) (selected []*config, err error) {
	target := p.Target
	for _, c := range configs {
		if c.deleted() {
			continue
		}
		id := c.id()
		if target.Kind != id.Kind {
			if why := nearlySelects(p, id); why != "" {
				r.warn(listConfigs(diag.Errorf(p.Pos, "the patch does not reach the %s %s: %s", c.role, id, why), []*config{c}).
					WithHint("write `kind: %s` in the target, or the kind of the resource that it is for", id.Kind))
			}
			continue
		}
		if target.Name != id.Name && isKubernetesKind(id) {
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
	if target.Kind == kust.HelmGenerator && len(selected) == 0 {
		r.warn(diag.Errorf(p.Pos, "the patch selects no config, and cannot reach an entry of helmCharts").
			WithHint("list the chart again under this kustomization's helmCharts, with the values to change"))
	} else if len(selected) == 0 && target.Kind != "" {
		r.misses = append(r.misses, miss{visit: v, pos: p.Pos, id: layer.ID{Kind: target.Kind, Name: target.Name}, patch: p})
	}
	return selected, nil
}

func selects(target *types.Selector, c *config) (bool, error) {
	id := c.id()
	pattern, err := types.NewSelectorRegex(target)
	if err != nil || !pattern.MatchGvk(id.Gvk()) || !pattern.MatchName(id.Name) || !pattern.MatchNamespace(id.Key().Namespace) {
		return false, err
	}
	node, err := yaml.Parse(string(toJSON(object{"metadata": c.value()["metadata"]})))
	if err != nil {
		return false, err
	}
	if fits, err := node.MatchesLabelSelector(target.LabelSelector); err != nil || !fits {
		return false, err
	}
	return node.MatchesAnnotationSelector(target.AnnotationSelector)
}

func applyJSONPatch(c *config, p *layer.Patch, writer *layer.Layer) error {
	value := c.value()
	// As on a resource in kustomize, an annotation can be added where there is none.
	lentAnnotations := get(value, "metadata", "annotations") == nil
	if lentAnnotations {
		value = with(value, object{}, "metadata", "annotations")
	}
	patcher := jsonptr.Patcher{Doc: toJSON(value), Options: jsonptr.Options{Create: p.CreateMissingPath, Ignore: p.IgnoreMissingPath}}
	for i, op := range p.Ops {
		plain, err := patcher.Apply(op)
		if err != nil {
			return p.Failed(i, c.id(), err).WithNote("%s: declares the config", c.pos())
		}
		opNode, pos := p.OpNode(i)
		valueNode, _ := files.Child(opNode, "value")
		patched, err := applyOps(value, plain, func(item any) any {
			return author{writer, p.Text}.sign(item, valueNode, pos.Line-p.Text.Start.Line+1)
		})
		if value, _ = patched.(object); err != nil || idOf(value).Kind == "" || idOf(value).Name == "" {
			return diag.Errorf(pos, "the patch leaves %s without a kind or a name", c.id()).WithHint("to remove a config, use `$patch: delete`")
		}
	}
	if annotations, ok := get(value, "metadata", "annotations").(object); ok && lentAnnotations && len(annotations) == 0 {
		value = with(value, nil, "metadata", "annotations")
	}
	_, pos := p.OpNode(0)
	c.revise(pos, value)
	return checkAnnotations(pos, value)
}
