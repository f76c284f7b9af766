package phase2

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/jsonptr"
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
		for _, problem := range certainFailures(v) {
			problems = append(problems, v.Locate(problem))
		}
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

// certainFailures finds the mistakes that kustomize notices only when a resource comes their way.
func certainFailures(v *resolved.Visit) (problems []error) {
	for _, p := range v.Patches {
		for i, op := range p.Ops {
			if !slices.Contains(jsonptr.Verbs, op.Op) || op.Path != "" && !strings.Contains(op.Path, "/") {
				_, pos := p.OpNode(i)
				problems = append(problems, diag.Errorf(pos, "invalid operation: %s %s", op.Op, op.Path).
					WithHint("op is one of %s, and path starts with /", strings.Join(jsonptr.Verbs, ", ")))
			}
		}
		if p.Target != nil {
			_, labelErr := yaml.NewMapRNode(nil).MatchesLabelSelector(p.Target.LabelSelector)
			_, annotationErr := yaml.NewMapRNode(nil).MatchesAnnotationSelector(p.Target.AnnotationSelector)
			if err := cmp.Or(labelErr, annotationErr); err != nil {
				problems = append(problems, p.BadSelector(err))
			}
		}
	}
	file, vars := v.Layer.File, types.NewVarSet()
	if err := vars.MergeSlice(slices.Clone(file.Plain.Vars)); err != nil { //nolint:staticcheck // deprecated, and still in use
		problems = append(problems, diag.At(file.Pos("vars"), err).WithHint("give each var its own name"))
	}
	for i, r := range file.Plain.Replacements {
		if slices.ContainsFunc(r.Targets, func(target *types.TargetSelector) bool { return target == nil || target.Select == nil }) {
			problems = append(problems, diag.Errorf(file.Pos("replacements", i, "targets"), "a replacement's target has no select").WithHint("add one"))
		}
	}
	return problems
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
