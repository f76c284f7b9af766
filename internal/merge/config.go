package merge

import (
	"maps"

	"kgen/internal/diag"
	"kgen/internal/value"
)

// Config merges a change over a config, and keeps who wrote each scalar. Maps merge, lists are
// replaced, and null removes. It returns nil if the change deletes the whole.
func Config(lower, upper value.Map) (value.Map, error) {
	return configMerge{}.maps(lower, upper)
}

// HelmValues is Config for a chart's values. A null that finds nothing to remove stays, since
// Helm takes it as the removal of the chart's default.
func HelmValues(lower, upper value.Map) (value.Map, error) {
	return configMerge{keepsUnusedNulls: true}.maps(lower, upper)
}

type configMerge struct{ keepsUnusedNulls bool }

func (c configMerge) maps(lower, upper value.Map) (value.Map, error) {
	merged := value.Map{}
	switch directive := value.Text(upper, patchDirective); directive {
	case "delete":
		return nil, nil
	case "replace":
	case "", "merge":
		maps.Copy(merged, lower)
	default:
		return nil, diag.Errorf(value.Pos(upper[patchDirective]), "unknown $patch directive %q", directive).WithHint("use delete, replace or merge")
	}
	for key, item := range upper {
		fields, isMap := item.(value.Map)
		wasGiven := merged[key] != nil && !value.IsNull(merged[key])
		switch {
		case key == patchDirective:
		case value.IsNull(item) && (wasGiven || !c.keepsUnusedNulls):
			delete(merged, key)
		case !isMap:
			merged[key] = item
		default:
			below, _ := merged[key].(value.Map)
			inner, err := c.maps(below, fields)
			if err != nil {
				return nil, err
			}
			merged[key] = inner
			if inner == nil {
				delete(merged, key)
			}
		}
	}
	return merged, nil
}
