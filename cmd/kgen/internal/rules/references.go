package rules

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"kgen/internal/datamap"
	"kgen/internal/jsonptr"
	"kgen/internal/trace"
	"kgen/internal/value"
)

// reference is a field that names a ConfigMap or a Secret.
type reference struct {
	from      *trace.Resource
	at        jsonptr.Pointer // of the name
	kind      string
	name      value.Scalar
	namespace string
	keys      []value.Scalar
	optional  bool
}

// referencesIn goes by the names of fields, so that it finds those of custom resources too.
func referencesIn(resources []*trace.Resource) (all []reference) {
	for _, r := range resources {
		value.Walk(r.Value, func(at jsonptr.Pointer, item value.Value) {
			fields, isMap := item.(value.Map)
			if !isMap || len(at) == 0 || at[0] == "metadata" || datamap.IsField(at[0]) {
				return
			}
			for nameField, written := range fields {
				name, _ := written.(value.Scalar)
				if kind := kindNamedBy(at, fields, nameField); kind != "" && name.Text() != "" && !name.Secret {
					all = append(all, reference{
						from: r, at: append(slices.Clone(at), nameField), kind: kind, name: name, keys: keysIn(fields),
						namespace: cmp.Or(value.Text(fields, "namespace"), r.ID().Namespace), optional: value.Text(fields, "optional") == "true",
					})
				}
			}
		})
	}
	slices.SortStableFunc(all, func(a, b reference) int {
		return cmp.Or(cmp.Compare(a.name.Pos.File, b.name.Pos.File), a.name.Pos.Line-b.name.Pos.Line, slices.Compare(a.at, b.at))
	})
	return all
}

// kindNamedBy returns the kind that a field of the map at some place refers to, or "".
func kindNamedBy(at jsonptr.Pointer, fields value.Map, field string) string {
	about := strings.TrimSuffix(field, "Name")
	if field == "name" {
		about = cmp.Or(value.Text(fields, "kind"), lastKey(at))
	}
	about = strings.ToLower(about)
	for _, suffix := range []string{"s", "ref", "key", "target"} { // as in imagePullSecrets and secretKeyRef
		if field == "name" {
			about = strings.TrimSuffix(about, suffix)
		}
	}
	switch {
	case strings.HasSuffix(about, "configmap"):
		return "ConfigMap"
	case field == "name" && fields["kind"] != nil && about != "secret": // such as an ExternalSecret
	case strings.HasSuffix(about, "secret"), field == "credentialName", field == "name" && lastKey(at) == "certificateRefs":
		return "Secret"
	}
	return ""
}

func isIndex(step string) bool {
	_, err := strconv.Atoi(step)
	return err == nil
}

func lastKey(at jsonptr.Pointer) string {
	for _, step := range slices.Backward(at) {
		if !isIndex(step) {
			return step
		}
	}
	return ""
}

func keysIn(fields value.Map) (keys []value.Scalar) {
	items, _ := fields["items"].(value.List)
	for _, holder := range append(value.List{fields}, items...) {
		for _, field := range []string{"key", "valuesKey"} {
			if key, ok := value.Get(holder, field).(value.Scalar); ok && key.Text() != "" && !key.Secret {
				keys = append(keys, key)
			}
		}
	}
	return keys
}
