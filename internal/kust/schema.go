package kust

import (
	"errors"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// kyaml keeps one OpenAPI schema per process, parses it on first use and reads it without a lock;
// even asking for a resource's id reads it. So builds share it only once it is parsed, and a build
// with a schema of its own runs alone.
var schema struct {
	sync.RWMutex
	parsed bool
}

// Hold must enclose whatever consults the schema: a build, a strategic merge, or making a
// resid.ResId. Parsing and printing resources do not. Holds do not nest.
func Hold(customSchema bool) (release func()) {
	if customSchema {
		schema.Lock()
		openapi.ResetOpenAPI()
		schema.parsed = false
		return func() {
			openapi.ResetOpenAPI()
			schema.Unlock()
		}
	}
	if schema.TryLock() {
		if !schema.parsed {
			return schema.Unlock // a lone build may never need the schema, which is slow to parse
		}
		schema.Unlock()
	}
	return Share()
}

// Share is Hold for slow work that must not keep others waiting. It parses the built-in schema.
func Share() (release func()) {
	for {
		schema.RLock()
		if schema.parsed {
			return schema.RUnlock
		}
		schema.RUnlock()
		parse()
	}
}

var parsing sync.Mutex

// ExpectSchema starts parsing the built-in schema in the background, since that is most of a small build.
var ExpectSchema = sync.OnceFunc(func() { go parse() })

// parse lets one caller at a time ask for the write lock, so that the others do not queue for it
// behind builds that have started meanwhile.
func parse() {
	parsing.Lock()
	defer parsing.Unlock()
	schema.RLock()
	parsed := schema.parsed
	schema.RUnlock()
	if !parsed {
		schema.Lock()
		defer schema.Unlock()
		warmUp()
		schema.parsed = true
	}
}

// warmUp parses the schema and, beside that, kustomize's default transformer settings, which it
// reads once per process during the first build. A build cannot start while the schema is being
// parsed, so an empty one starts first and sets the parsing off.
func warmUp() {
	var parser sync.WaitGroup
	files := onRead{filesys.MakeFsInMemory(), "/start", func() { parser.Go(func() { openapi.Schema() }) }}
	_ = errors.Join(files.WriteFile("/kustomization.yaml", []byte("resources: [start]")), files.WriteFile(files.path, nil))
	_, _ = krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, "/")
	parser.Wait()
	openapi.Schema() // in case that build failed
}

// onRead is a file system that calls action when path is read.
type onRead struct {
	filesys.FileSystem
	path   string
	action func()
}

func (f onRead) ReadFile(path string) ([]byte, error) {
	if path == f.path {
		f.action()
	}
	return f.FileSystem.ReadFile(path)
}

// IsKubernetesKind reports whether a kind is one of Kubernetes' own.
func IsKubernetesKind(apiVersion, kind string) bool {
	defer Hold(false)()
	_, known := openapi.IsNamespaceScoped(yaml.TypeMeta{APIVersion: apiVersion, Kind: kind})
	return known
}
