package phase2

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
)

// rehearse has kustomize read, before any plugin starts, the fields that only it understands. Each
// layer is built alone and with no resources, so this costs little.
func (b *build) rehearse(ctx context.Context) error {
	if len(b.jobs) == 0 {
		return nil
	}
	var problems []error
	done := map[*layer.Layer]bool{}
	for v := range b.root.All() {
		if done[v.Layer] && len(v.Overrides) == 0 {
			continue
		}
		done[v.Layer] = true
		l := b.newRehearsal()
		if k := l.bareLayer(v); k.CheckEmpty() == nil {
			l.view.Rewrite(v.Layer.Dir, v.Layer.FileName, k)
			release := kust.Hold(len(k.OpenAPI) > 0)
			_, err := l.run(ctx, v.Layer.Dir)
			release()
			problems = append(problems, err)
		}
	}
	return errors.Join(problems...)
}

func (b *build) newRehearsal() *lowering {
	l := &lowering{build: b, view: kust.NewView(b.root.Layer.Disk), aliases: map[string]alias{}}
	l.view.OnFailure = func(failure kust.Failure) error {
		if failure.Resources != nil && !strings.Contains(failure.Cause, "must specify") {
			return nil // it may only lack its resources
		}
		return l.explain(failure)
	}
	return l
}

// bareLayer returns the fields of v that can be wrong whatever the resources are.
func (l *lowering) bareLayer(v *resolved.Visit) *types.Kustomization {
	whole := &v.Layer.File.Plain
	k := &types.Kustomization{
		OpenAPI: whole.OpenAPI, Configurations: whole.Configurations, Crds: whole.Crds, Replacements: whole.Replacements,
		ConfigMapGenerator: slices.Clone(whole.ConfigMapGenerator), SecretGenerator: slices.Clone(whole.SecretGenerator),
	}
	if v.Parent == nil {
		k.SortOptions = whole.SortOptions
	}
	alone := func(args *types.GeneratorArgs, i int) { // what it would merge into is not here
		if args.Name != "" && args.Behavior != "" {
			args.Name, args.Behavior = args.Name+"-kgen-rehearsal-"+strconv.Itoa(i), ""
		}
	}
	for i := range k.ConfigMapGenerator {
		alone(&k.ConfigMapGenerator[i].GeneratorArgs, i)
	}
	for i := range k.SecretGenerator {
		alone(&k.SecretGenerator[i].GeneratorArgs, i)
	}
	for _, c := range v.Configs[layer.Transformer] {
		if c.Builtin() {
			k.Transformers = append(k.Transformers, l.lowerConfig(v, c))
		}
	}
	return k
}
