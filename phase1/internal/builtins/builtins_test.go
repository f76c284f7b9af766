package builtins

import (
	"strings"
	"testing"

	"kgen/phase1/internal/configtest"
)

func TestPatches(t *testing.T) {
	for fields, want := range map[string]struct {
		count int
		fails string
	}{
		"kind: LabelTransformer":                                             {},
		"kind: PatchTransformer, Path: p.yaml":                               {count: 1},
		"kind: PatchStrategicMergeTransformer, paths: [p.yaml, p.yaml]":      {count: 2},
		"kind: PatchTransformer":                                             {fails: "needs either a path or an inline patch"},
		"kind: PatchTransformer, path: p.yaml, target: [a]":                  {fails: "wrong type"},
		"kind: PatchJson6902Transformer, jsonOp: '[{op: remove, path: /a}]'": {fails: "needs a target"},
	} {
		v := configtest.Load(t, map[string]string{"top/kustomization.yaml": "resources: []", "top/p.yaml": "{kind: Pod, metadata: {name: p}}"})
		got, err := Patches(configtest.Generator(t, v, "{apiVersion: builtin, metadata: {name: t}, "+fields+"}"))
		if said := configtest.Says(err); len(got) != want.count || (said == "") != (want.fails == "") || !strings.Contains(said, want.fails) {
			t.Errorf("%s: got %d patches and %q", fields, len(got), said)
		}
	}
}
