package sharing

import (
	"strings"
	"testing"

	"kgen/phase1/internal/config"
	"kgen/phase1/internal/configtest"
)

func patch(ops string) string { return "patches: [{target: {kind: Vault}, patch: '[" + ops + "]'}]\n" }

func TestJoin(t *testing.T) {
	const deletes = "patches: [{patch: '{apiVersion: x/v1, kind: Vault, metadata: {name: db}, $patch: delete}'}]"
	setsA, setsB := patch("{op: add, path: /spec/a, value: 2}"), patch("{op: add, path: /spec/b, value: 2}")
	for name, test := range map[string]struct{ earlier, later, spec, warns, apart string }{
		"each changes a field": {earlier: setsA, later: setsB, spec: `{"a":2,"b":2}`},
		"both the same":        {earlier: setsA, later: setsA, spec: `{"a":2,"b":1}`},
		"a conflict":           {earlier: setsA, later: patch("{op: add, path: /spec/a, value: 3}"), spec: `{"a":3,"b":1}`, warns: "both change spec.a"},
		"one deletes":          {earlier: deletes, spec: "null"},
		"deleted and changed":  {earlier: deletes, later: setsA, spec: `{"a":2,"b":1}`, warns: "deletes"},
		"a stale copy":         {earlier: setsA, later: patch("{op: copy, from: /spec/a, path: /spec/b}"), spec: `{"a":2,"b":1}`, warns: "copies /spec/a"},
		"keys of one file": {
			earlier: patch("{op: add, path: /file/x, value: 2}"), later: patch("{op: add, path: /file/z, value: 2}"),
			spec: `{"a":1,"b":1}`,
		},
		"another prefix": {earlier: setsA, later: "namePrefix: p-", apart: "prefixes"},
		"another name":   {later: patch("{op: add, path: /secretName, value: s}"), apart: "secretName"},
	} {
		t.Run(name, func(t *testing.T) {
			top := configtest.Load(t, map[string]string{
				"base/kustomization.yaml":    "resources: []",
				"earlier/kustomization.yaml": "resources: [../base]\n" + test.earlier,
				"later/kustomization.yaml":   "resources: [../base]\n" + test.later,
				"top/kustomization.yaml":     "sources: [{behavior: upsert, resources: [../earlier, ../later]}]",
			})
			diamond := NewDiamond(top, nil)
			var left []*config.Config
			var said string
			for _, side := range top.Resources {
				c := configtest.Generator(t, side.Resources[0], `{apiVersion: x/v1, kind: Vault, metadata: {name: db}, spec: {a: 1, b: 1}, file: "x: 1\nz: 1\n"}`)
				if _, err := configtest.Patch(side, c); err != nil {
					t.Fatal(err)
				}
				separate, warnings := diamond.Join(side.Entry, []*config.Config{c})
				left, said = append(left, separate...), said+configtest.Says(warnings...)
			}
			if test.apart != "" {
				if len(left) != 2 || !strings.Contains(left[1].Apart.Reason, test.apart) {
					t.Fatalf("%d copies are left, want two that are apart for %s", len(left), test.apart)
				}
				return
			}
			if got := configtest.Field(left[0], "spec"); len(left) != 1 || got != test.spec {
				t.Errorf("%d copies are left, with %s", len(left), got)
			}
			if (said == "") != (test.warns == "") || !strings.Contains(said, test.warns) {
				t.Errorf("warns %q, want %q", said, test.warns)
			}
			if got := configtest.Field(left[0], "file"); name == "keys of one file" && got != `"x: 2\nz: 2\n"` {
				t.Errorf("the file is %s", got)
			}
		})
	}
}
