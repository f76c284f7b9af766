package merge

import (
	"errors"
	"maps"
	"reflect"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	k8syaml "sigs.k8s.io/yaml"

	"kgen/internal/jsonptr"
	"kgen/internal/kust"
)

// Object is a resource as decoded JSON.
type Object = map[string]any

// Content returns a resource without kustomize's bookkeeping, apart from its wish for a hash.
func Content(r *resource.Resource) (Object, error) {
	clean := r.DeepCopy()
	annotations := clean.GetAnnotations()
	maps.DeleteFunc(annotations, func(name, _ string) bool { return isBookkeeping(name) && name != kust.NeedsHashSuffix })
	if err := clean.SetAnnotations(annotations); err != nil {
		return nil, err
	}
	data, err := clean.MarshalJSON()
	if err != nil {
		return nil, err
	}
	decoded, err := jsonptr.Decode(data)
	content, _ := decoded.(Object)
	return content, err
}

// SetContent is the reverse of Content. r keeps its names and its bookkeeping.
func SetContent(r *resource.Resource, content Object) error {
	text, err := k8syaml.Marshal(content)
	if err != nil {
		return err
	}
	node, err := yaml.Parse(string(text))
	if err != nil {
		return err
	}
	updated := &resource.Resource{RNode: *node}
	err = errors.Join(
		updated.SetName(r.GetName()),
		updated.SetNamespace(r.GetNamespace()),
		copyAnnotations(updated, r, func(name string) bool { return isBookkeeping(name) && name != kust.NeedsHashSuffix }),
	)
	r.RNode = updated.RNode
	return err
}

// Same compares two values, taking null for absent: a strategic merge drops blank fields as it goes.
func Same(a, b any) bool { return reflect.DeepEqual(withoutNulls(a), withoutNulls(b)) }

func withoutNulls(value any) any {
	switch value := value.(type) {
	case Object:
		kept := Object{}
		for key, item := range value {
			if item != nil {
				kept[key] = withoutNulls(item)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(value))
		for i, item := range value {
			kept[i] = withoutNulls(item)
		}
		return kept
	}
	return value
}
