package rules

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/layer"
	"kgen/internal/trace"
	"kgen/internal/value"
)

func valueOf(t *testing.T, text string) value.Map {
	t.Helper()
	bare, err := value.Decode(yaml.MustParse(text))
	if err != nil {
		t.Fatal(err)
	}
	return value.At(diag.Pos{File: "f.yaml", Line: 1}, files.Root{}, bare).(value.Map)
}

func TestReferencesAreFoundByShape(t *testing.T) {
	for spec, want := range map[string][]string{
		"{envFrom: [{configMapRef: {name: a}}, {secretRef: {name: b}}]}": {"ConfigMap a []", "Secret b []"},
		"{valueFrom: {secretKeyRef: {name: a, key: k}}}":                 {"Secret a [k]"},
		"{configMap: {name: a, items: [{key: k}, {key: l}]}}":            {"ConfigMap a [k l]"},
		"{imagePullSecrets: [{name: a}]}":                                {"Secret a []"},
		"{tls: [{secretName: a}]}":                                       {"Secret a []"},
		"{valuesFrom: [{kind: ConfigMap, name: a}]}":                     {"ConfigMap a []"},
		"{passwordSecretRef: {name: a, key: k}}":                         {"Secret a [k]"},
		"{secretRef: {kind: ExternalSecret, name: a}}":                   nil,
		"{secretStoreRef: {name: a}}":                                    nil,
		"{volumes: [{name: secret, hostname: a}]}":                       nil,
		"{properties: {secretRef: {name: {type: string}}}}":              nil,
	} {
		var got []string
		for _, ref := range referencesIn([]*trace.Resource{{IDs: []layer.ID{{}}, Value: valueOf(t, "spec: "+spec)}}) {
			var keys []string
			for _, key := range ref.keys {
				keys = append(keys, key.Text())
			}
			got = append(got, fmt.Sprint(ref.kind, " ", ref.name.Text(), " ", keys))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", spec, diff)
		}
	}
}

func TestARewriteIsToldFromAPartialItem(t *testing.T) {
	before := valueOf(t, "l: [{name: a, image: i, port: 1, scheme: http}]")["l"].(value.List)
	for given, want := range map[string]bool{
		"[{name: a, args: [x]}]":           false,
		"[{name: a, image: i, port: 2}]":   false,
		"[{name: a, image: i, port: 1}]":   true,
		"[{name: a, image: new, port: 9}]": false,
	} {
		if got := isRewritten(before, valueOf(t, "l: "+given)["l"].(value.List)); got != want {
			t.Errorf("%s: rewritten is %v, want %v", given, got, want)
		}
	}
}
