package phase2_test

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/resource"

	"kgen/overlay"
	"kgen/phase1"
	"kgen/phase2"
)

func TestACallersOwnBuildConfigs(t *testing.T) {
	dir := writeTree(t, t.TempDir(), map[string]any{
		"configs/kustomization.yaml":   "resources: [vault.yaml]",
		"configs/vault.yaml":           "{apiVersion: x/v1, kind: Vault, metadata: {name: db}, project: base}",
		"directory/kustomization.yaml": "generators: [../configs]",
		"copied/kustomization.yaml": `resources: [../directory]
configMapGenerator: [{name: first, literals: [project=wrong]}, {name: second, literals: [project=prod]}]
replacements: [{source: {name: second, fieldPath: data.project}, targets: [{select: {kind: Vault}, fieldPaths: [project]}]}]`,
	})
	ctx, builder := context.Background(), phase2.NewBuilder(phase2.Options{Keyless: true})
	passesOn := func(plan *phase1.Plan) ([]*resource.Resource, error) { return builder.Configs(ctx)(plan) }
	buildsItself := func(plan *phase1.Plan) ([]*resource.Resource, error) {
		result, err := builder.Build(ctx, plan)
		if err != nil {
			return nil, err
		}
		plan.Inputs = append(plan.Inputs, "/its/own/input")
		return result.Resources.Resources(), nil
	}
	resolve := func(target string, build phase1.BuildConfigs) (*phase1.Plan, error) {
		reader, _ := overlay.NewReader(overlay.Options{})
		tree, _ := reader.Load(filepath.Join(dir, target))
		return phase1.Resolve(tree, build)
	}
	if plan, err := resolve("copied", passesOn); err != nil || plan.Configs()[0].Config["project"] != "prod" {
		t.Errorf("one that passes the plan on: %v, %v", plan.Configs(), err)
	}
	if plan, err := resolve("directory", buildsItself); err != nil || len(plan.Configs()) != 1 || !slices.Contains(plan.Inputs, "/its/own/input") {
		t.Errorf("one that builds a directory itself: %+v, %v", plan, err)
	}
	if _, err := resolve("copied", buildsItself); err == nil || !strings.Contains(err.Error(), "Builder.Configs") {
		t.Errorf("one that cannot find a source: %v", err)
	}
}

func TestNothingPanicsAfterAFailure(t *testing.T) {
	ctx, builder := context.Background(), phase2.NewBuilder(phase2.Options{Trace: true})
	reader, _ := overlay.NewReader(overlay.Options{})
	failed, _ := reader.Load(t.TempDir())
	for _, tree := range []*overlay.Tree{failed, nil} {
		plan, resolveErr := phase1.Resolve(tree, builder.Configs(ctx))
		_, yamlErr := plan.YAML()
		_, jsonErr := plan.JSON()
		_, configsErr := builder.Configs(ctx)(plan)
		result, buildErr := builder.Build(ctx, plan)
		_, printErr := result.YAML()
		_, explainErr := result.Explain("Secret")
		for i, err := range []error{resolveErr, yamlErr, jsonErr, configsErr, buildErr, printErr, explainErr} {
			if err == nil {
				t.Errorf("call %d gives no error", i)
			}
		}
		if len(plan.Configs())+len(plan.Outline()) > 0 {
			t.Error("a failed plan has content")
		}
	}
}
