package merge

import (
	"slices"

	"kgen/internal/jsonptr"
	"kgen/internal/schema"
)

// exclusiveFields are the unions that Kubernetes validates but its schema does not mark.
var exclusiveFields = [][]string{
	{"value", "valueFrom"},
	{"fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"},
	{"exec", "httpGet", "tcpSocket", "grpc", "sleep"},
	{"subPath", "subPathExpr"},
	{"minAvailable", "maxUnavailable"},
	{"resourceClaimName", "resourceClaimTemplateName"},
}

// typedFields may only be there if the field type has some value.
var typedFields = map[string]string{"rollingUpdate": "RollingUpdate", "localhostProfile": "Localhost"}

// rivalArms returns the fields of a union in which both sides made a change, and chose different arms.
func rivalArms(f *field, shape schema.Shape) []string {
	earlier, _ := f.now(earlierSide).(Object)
	later, _ := f.now(laterSide).(Object)
	bothChanged := func(union []string) bool {
		var byEarlier, byLater bool
		for _, key := range union {
			first, second := f.key(key).changedBy()
			byEarlier = byEarlier || first
			byLater = byLater || second
		}
		return byEarlier && byLater
	}
	for field, needed := range typedFields {
		excludes := func(side Object) bool { return side["type"] != nil && side["type"] != needed && side[field] == nil }
		union := []string{"type", field}
		clash := earlier[field] != nil && excludes(later) || later[field] != nil && excludes(earlier)
		if clash && bothChanged(union) {
			return union
		}
	}
	unions := exclusiveFields
	if shape.IsUnion() { // such as a volume: a name, and one of many sources
		sources := slices.DeleteFunc(jsonptr.Keys(earlier, later), func(key string) bool { return key == "name" || key == "type" })
		unions = [][]string{sources}
	}
	for _, union := range unions {
		ours, theirs := armsOf(earlier, union), armsOf(later, union)
		if len(ours) == 1 && len(theirs) == 1 && ours[0] != theirs[0] && bothChanged(union) {
			return union
		}
	}
	return nil
}

func armsOf(fields Object, union []string) []string {
	return slices.DeleteFunc(slices.Clone(union), func(key string) bool { return fields[key] == nil })
}
