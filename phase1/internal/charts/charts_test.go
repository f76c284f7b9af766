package charts

import (
	"strings"
	"testing"

	"kgen/phase1/internal/configtest"
)

func TestEntriesOverride(t *testing.T) {
	const base = "helmCharts: [{name: shop, releaseName: a, valuesInline: {env: [{name: A}], size: 1}}]"
	for name, test := range map[string]struct {
		top, values, fails string
		added              int
	}{
		"maps merge":          {top: "helmCharts: [{name: shop, valuesInline: {size: 2}}]", values: `{"env":[{"name":"A"}],"size":2}`},
		"null takes one back": {top: "helmCharts: [{name: shop, valuesInline: {env: null, x: null}}]", values: `{"size":1,"x":null}`},
		"a list is replaced":  {top: "helmCharts: [{name: shop, valuesInline: {env: [{name: B}]}}]", values: `{"env":[{"name":"B"}],"size":1}`},
		"unless it has keys": {
			top:    "helmCharts: [{name: shop, valuesInline: {env: [{name: A}, {name: B}]}}]\nmergeKeys: [{kind: HelmChartInflationGenerator, path: /valuesInline/env, keys: [name]}]",
			values: `{"env":[{"name":"A"},{"name":"B"}],"size":1}`,
		},
		"deleting needs keys": {top: "helmCharts: [{name: shop, valuesInline: {env: [{name: A, $patch: delete}]}}]", fails: "mergeKeys"},
		"another release":     {top: "helmCharts: [{name: shop, repo: 'https://charts.invalid', releaseName: b}]", values: `{"env":[{"name":"A"}],"size":1}`, added: 1},
	} {
		t.Run(name, func(t *testing.T) {
			top := configtest.Load(t, map[string]string{
				"base/kustomization.yaml": base, "base/charts/shop/Chart.yaml": "", "top/kustomization.yaml": "resources: [../base]\n" + test.top,
			})
			lower, err := EntriesOf(top.Resources[0]).Apply(nil)
			if err != nil {
				t.Fatal(err)
			}
			added, err := EntriesOf(top).Apply(lower)
			if said := configtest.Says(err); (said == "") != (test.fails == "") || !strings.Contains(said, test.fails) {
				t.Fatalf("got the error %q, want %q", said, test.fails)
			}
			if got := configtest.Field(lower[0], "valuesInline"); err == nil && (got != test.values || len(added) != test.added) {
				t.Errorf("got %s and %d more charts", got, len(added))
			}
		})
	}
}
