package phase1

import (
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/api/filters/replacement"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/secret"
	"kgen/internal/value"
	"kgen/phase1/internal/paths"
)

// replace applies replacements to the configs that their targets name, and returns them for phase two.
func (r *resolver) replace(v *resolved.Visit, replacements []layer.Replacement, configs []*config) (all []resolved.Replacement) {
	for i, written := range replacements {
		next := resolved.Replacement{Replacement: written}
		for _, target := range written.Targets {
			r.noteIdleTarget(v, written.Pos, target, configs)
		}
		if targeted := slices.DeleteFunc(slices.Clone(configs), func(c *config) bool { return len(targetsFor(written, c)) == 0 }); len(targeted) > 0 {
			from := source{node: yaml.NewScalarRNode("")}
			if written.SourceValue != nil {
				from.node.YNode().Value = *written.SourceValue
			} else {
				from, next.Feed = r.askForSource(v, written, i)
			}
			r.check(v, from.problem)
			for _, c := range targeted {
				if from.node != nil {
					r.check(v, replaceInConfig(c, v.Layer, written, from))
				}
			}
		}
		all = append(all, next)
	}
	return all
}

// targetsFor returns the targets that are for a config. As with a patch, they must spell its kind.
func targetsFor(r layer.Replacement, c *config) (targets []*types.TargetSelector) {
	for _, target := range r.Targets {
		if c.deleted() || !spellsKind(target.Select, c.id()) {
			continue
		}
		if fits, _ := selects(target.Select, c); fits { // phase two reports a broken selector
			targets = append(targets, target)
		}
	}
	return targets
}

// filtered has kustomize's own filter write a value into a copy of a config, so that the options
// work as they do on a resource.
func filtered(c *config, targets []*types.TargetSelector, from *yaml.RNode, options *types.FieldOptions) (*yaml.Node, error) {
	const holderKind = "kgen-source"
	holder := yaml.MustParse("{kind: " + holderKind + ", metadata: {name: source}}")
	holder.YNode().Content = append(holder.Content(), yaml.NewStringRNode("value").YNode(), from.Copy().YNode())
	onHolder := types.Replacement{
		Source:  &types.SourceSelector{ResId: resid.ResId{Gvk: resid.Gvk{Kind: holderKind}}, FieldPath: "value", Options: options},
		Targets: targets,
	}
	node := yaml.NewRNode(value.Annotated(c.value()))
	_, err := replacement.Filter{Replacements: []types.Replacement{onHolder}}.Filter([]*yaml.RNode{holder, node})
	return node.YNode(), err
}

func replaceInConfig(c *config, writer *layer.Layer, written layer.Replacement, from source) (err error) {
	defer diag.Recover(written.Pos, &err)
	var options *types.FieldOptions
	if written.Source != nil {
		options = written.Source.Options
	}
	targets := targetsFor(written, c)
	node, err := filtered(c, targets, from.node, options)
	if err != nil {
		return diag.Errorf(written.Pos, "the replacement fails on %s: %s", c.id(), secret.WithoutDumps(err.Error())).
			WithNote("%s: declares the config", c.pos()).WithHint("correct the field's path, or give the target `options: {create: true}`")
	}
	updater := value.Updater{Stamp: func(change value.Change) value.Scalar {
		return value.Scalar{Value: change.Value, Pos: written.Pos, Writer: writer.Root, Secret: from.secret || value.HoldsSecret(change.Was)}
	}}
	// Writing the text that is there already counts too, since as a path it names another layer's
	// file. So the result is compared with one in which every written field differs.
	var before any = c.value()
	if marked, err := filtered(c, targets, yaml.NewStringRNode("kgen-written"), nil); err == nil {
		before, _ = updater.Update(before, marked)
	}
	changed, differs := updater.Update(before, node)
	if !differs {
		return nil
	}
	if id := paths.IDOf(changed.(value.Map)); id.Kind == "" || id.Name == "" || from.secret && (id != c.id() || renamesChart(c, changed.(value.Map))) {
		return diag.Errorf(written.Pos, "the replacement would leave %s without a name, or with a secret one", c.id()).WithHint("copy the value into another field")
	}
	return c.revise(change{pos: written.Pos, writer: writer, copied: layer.TextOf(from.node)}, changed.(value.Map))
}

// replaceByTransformer is replace for a config, if it is a ReplacementTransformer. Higher layers may
// yet change it, so a later pass goes by the value that it had in the end.
func (r *resolver) replaceByTransformer(c *config, configs []*config) {
	if c.role != layer.Transformer || !c.id().Builtin() || c.id().Kind != kust.ReplacementTransformer {
		return
	}
	replacements, _ := replacementsOf(c, r.assumedValue(c)) // finishReplacements reports a broken one
	others := slices.DeleteFunc(slices.Clone(configs), func(other *config) bool { return other == c })
	c.replacements = r.replace(c.visit, replacements, others)
}

func (r *resolver) placeOf(c *config) place {
	return place{r.numbers[c.visit], c.pos(), fmt.Sprint(c.declaration().ID)}
}

func (r *resolver) assumedValue(c *config) value.Map {
	assumed, known := r.learned.transformers[r.placeOf(c)]
	if !known {
		assumed = c.value()
		r.learned.transformers[r.placeOf(c)] = assumed
	}
	return assumed
}

func (r *resolver) finishReplacements(c *config, final *resolved.Config) error {
	replacements, err := replacementsOf(c, c.value())
	if c.role == layer.Transformer && value.Equal(c.value(), r.assumedValue(c)) {
		final.Replacements = c.replacements
	} else {
		for _, written := range replacements {
			final.Replacements = append(final.Replacements, resolved.Replacement{Replacement: written})
		}
	}
	return err
}
