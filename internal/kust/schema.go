package kust

import (
	"sync"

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

// Hold must enclose all work on kustomize's resources. Holds do not nest.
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
		openapi.Schema()
		schema.parsed = true
	}
}

// IsKubernetesKind reports whether a kind is one of Kubernetes' own.
func IsKubernetesKind(apiVersion, kind string) bool {
	defer Hold(false)()
	_, known := openapi.IsNamespaceScoped(yaml.TypeMeta{APIVersion: apiVersion, Kind: kind})
	return known
}
