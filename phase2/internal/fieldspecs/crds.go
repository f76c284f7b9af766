package fieldspecs

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"
)

// definitions is a `crds` file: OpenAPI schemas by the name of their Go type.
type definitions map[string]struct{ Schema spec.Schema }

// ParseCRDs reads a `crds` file that has no cycle of references.
func ParseCRDs(text []byte) (*Config, error) {
	var all definitions
	var err error
	if json.Valid(text) {
		err = json.Unmarshal(text, &all)
	} else {
		err = yaml.Unmarshal(text, &all)
	}
	if err != nil {
		return nil, err
	}
	config := &Config{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		lacks := func(field string) bool { _, has := all[name].Schema.Properties[field]; return !has }
		if !slices.ContainsFunc([]string{"apiVersion", "kind", "metadata"}, lacks) {
			kind := name[strings.LastIndex(name, ".")+1:]
			err = errors.Join(err, config.addProperties(all, name, types.FieldSpec{Gvk: resid.Gvk{Kind: kind}}))
		}
	}
	config.sort()
	return config, err
}

// addProperties adds the marked fields of a type that stands at parent.
func (c *Config) addProperties(all definitions, typeName string, parent types.FieldSpec) (err error) {
	properties := all[typeName].Schema.Properties
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		property, field := properties[name], parent
		field.Path = strings.TrimPrefix(parent.Path+"/"+name, "/")
		for mark, list := range map[string]*types.FsSlice{
			"x-kubernetes-annotation": &c.CommonAnnotations, "x-kubernetes-label-selector": &c.CommonLabels, "x-kubernetes-identity": &c.NamePrefix,
		} {
			if _, marked := property.Extensions.GetString(mark); marked {
				*list, _ = list.MergeOne(field) // none of these creates its field, so they cannot conflict
			}
		}
		version, hasVersion := property.Extensions.GetString("x-kubernetes-object-ref-api-version")
		if kind, hasKind := property.Extensions.GetString("x-kubernetes-object-ref-kind"); hasVersion && hasKind {
			key, named := property.Extensions.GetString("x-kubernetes-object-ref-name-key")
			if !named {
				key = "name"
			}
			reference := types.FieldSpec{Gvk: field.Gvk, Path: field.Path + "/" + key}
			err = errors.Join(err, c.addReferrers(Referrers{resid.Gvk{Version: version, Kind: kind}, types.FsSlice{reference}}))
		}
		if property.Ref.GetURL() != nil {
			err = errors.Join(err, c.addProperties(all, property.Ref.String(), field))
		}
	}
	return err
}
