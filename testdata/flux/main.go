// Command flux-build prints what Flux builds for a Kustomization object. It is the tests' oracle, and
// a module of its own so that kgen does not depend on Flux. It writes into the repository, as Flux does.
//
// Usage: flux-build REPOSITORY <OBJECT
package main

import (
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func main() {
	var object unstructured.Unstructured
	check(yaml.Unmarshal(must(io.ReadAll(os.Stdin)), &object.Object))
	path, _, err := unstructured.NestedString(object.Object, "spec", "path")
	check(err)
	top := must(filepath.Abs(os.Args[1]))
	dir := filepath.Join(top, path)

	must(kustomize.NewGenerator(top, object).WriteFile(dir))
	resources := must(kustomize.SecureBuild(top, dir, false))
	must(os.Stdout.Write(must(resources.AsYaml())))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](result T, err error) T {
	check(err)
	return result
}
