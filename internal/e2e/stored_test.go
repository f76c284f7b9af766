//go:build e2e && linux

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// expectStored checks that the stored objects have every value of the built ones. The server adds its defaults.
func expectStored(t *testing.T, built, stored string) {
	t.Helper()
	builtObjects := parseObjects(t, built)
	storedObjects := parseObjects(t, stored)
	if len(builtObjects) == 0 || len(builtObjects) != len(storedObjects) {
		t.Fatalf("%d objects were built, and %d are stored", len(builtObjects), len(storedObjects))
	}
	for i, object := range builtObjects {
		storedValues := valuesByPath(t, storedObjects[i])
		for path, want := range valuesByPath(t, object) {
			if got := storedValues[path]; got != want {
				t.Errorf("%s %s has %s = %v, want %v", object.GetKind(), object.GetName(), path, got, want)
			}
		}
	}
}

func parseObjects(t *testing.T, text string) []*yaml.RNode {
	reader := kio.ByteReader{Reader: strings.NewReader(text), OmitReaderAnnotations: true} // it unwraps a List
	objects, err := reader.Read()
	must(t, err)
	return objects
}

// valuesByPath returns an object's scalars, with a Secret's stringData as the server stores it.
func valuesByPath(t *testing.T, object *yaml.RNode) map[string]any {
	values := map[string]any{}
	var collect func(path string, value any)
	collect = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, child := range value {
				collect(path+"/"+key, child)
			}
		case []any:
			for i, child := range value {
				collect(fmt.Sprintf("%s/%d", path, i), child)
			}
		default:
			if key, isStringData := strings.CutPrefix(path, "/stringData/"); isStringData {
				values["/data/"+key] = encoded(fmt.Sprint(value))
			} else {
				values[path] = value
			}
		}
	}
	fields, err := object.Map()
	must(t, err)
	collect("", fields)
	return values
}
