package phase1

import (
	"errors"
	"maps"
	"slices"

	"kgen/internal/diag"
	"kgen/internal/helmvalues"
	"kgen/internal/merge"
	"kgen/internal/value"
)

const valuesInline = "valuesInline"

const valuesAreInline = "what the lower layers' files gave is under valuesInline: change or remove it there, or add a file over it"

// valuesFields give values. A chart keeps only the first, which holds what they all amount to.
var valuesFields = []string{valuesInline, "valuesFile", "additionalValuesFiles", "valuesMerge"}

// valuesMerges are what valuesMerge may say.
var valuesMerges = []string{"", "override", "merge", "replace"}

// givenValues are the values of an entry or a patch.
type givenValues struct {
	file, inline value.Map
	fileWins     bool
	additional   []value.Map
}

func (r *resolver) useValuesFiles(chart value.Map) {
	value.EachScalar(value.List{chart["valuesFile"], chart["additionalValuesFiles"]}, func(_ string, s value.Scalar) {
		r.use(s.Writer, s.Text())
	})
}

// readValues returns a chart's other fields, and its values. A file for which unseen is true is left out.
func readValues(chart value.Map, unseen func(value.Scalar) bool) (value.Map, givenValues, error) {
	var problems []error
	load := func(written any) value.Map {
		s, _ := written.(value.Scalar)
		if s.Text() == "" || unseen(s) {
			return nil
		}
		text, err := s.Writer.LoadYAML(s.Text())
		var values value.Map
		if err == nil {
			values, err = helmvalues.Parse(s.Writer, text)
		}
		if err != nil && !s.Writer.Disk.MaySkip(err) {
			problems = append(problems, diag.At(s.Pos, err))
		}
		return values
	}
	how := value.Text(chart, "valuesMerge")
	if !slices.Contains(valuesMerges, how) {
		problems = append(problems, diag.Errorf(value.Pos(chart["valuesMerge"]), "unknown valuesMerge %q", how).WithHint("use override, merge or replace"))
	}
	given := givenValues{fileWins: how == "merge"}
	given.inline, _ = chart[valuesInline].(value.Map)
	if written := chart[valuesInline]; written != nil && given.inline == nil && !value.IsNull(written) {
		problems = append(problems, diag.Errorf(value.Pos(written), "valuesInline must be a map").WithHint("write each value as `key: value`"))
	}
	if len(given.inline) == 0 || how != "replace" {
		given.file = load(chart["valuesFile"])
	}
	value.EachScalar(chart["additionalValuesFiles"], func(_ string, s value.Scalar) { given.additional = append(given.additional, load(s)) })

	settings := maps.Clone(chart)
	maps.DeleteFunc(settings, func(key string, _ any) bool { return slices.Contains(valuesFields, key) })
	return settings, given, errors.Join(problems...)
}

// weakestFirst returns the values in the order in which they take effect.
func (g givenValues) weakestFirst() []value.Map {
	if g.fileWins {
		return append([]value.Map{g.inline, g.file}, g.additional...)
	}
	return append([]value.Map{g.file, g.inline}, g.additional...)
}

func withValues(settings, values value.Map) value.Map {
	if len(values) == 0 {
		return settings
	}
	return value.With(settings, values, valuesInline)
}

func seeAll(value.Scalar) bool { return false }

// declaredChart returns an entry with the values that kustomize gives Helm for it, but for a file
// that comes with a pulled chart. Seeing that only after the pull would change the second build.
func declaredChart(e chartEntry) (value.Map, error) {
	spec := e.spec()
	_, isPulled := e.valuesFileInChart()
	settings, given, err := readValues(e.written(), func(s value.Scalar) bool { return isPulled && s.Text() == spec.ValuesFile })
	all := given.weakestFirst()
	values := helmvalues.Combine(all[0], all[1])
	if len(given.inline) > 0 && spec.ValuesMerge != "replace" { // kustomize merges these two itself, and so uses up nulls
		if merged, err := merge.Config(all[0], all[1]); err == nil {
			values = merged
		}
	}
	for _, additional := range given.additional {
		values = helmvalues.Combine(values, additional)
	}
	return withValues(settings, values), err
}

// mergeIntoChart merges an entry or a patch over a chart.
func mergeIntoChart(lower, upper value.Map) (value.Map, error) {
	if listed, isList := upper["additionalValuesFiles"].(value.List); isList && len(listed) == 0 ||
		value.IsNull(upper["additionalValuesFiles"]) || value.IsNull(upper["valuesFile"]) {
		return nil, diag.Errorf(value.Pos(upper), "a chart's values files cannot be removed").WithHint(valuesAreInline)
	}
	settings, given, err := readValues(upper, seeAll)
	if err != nil {
		return nil, err
	}
	merged, err := merge.Config(value.With(lower, nil, valuesInline), settings)
	if merged == nil {
		return nil, err
	}
	values, _ := lower[valuesInline].(value.Map)
	if value.IsNull(upper[valuesInline]) || value.Text(upper, "$patch") == "replace" {
		values = nil
	}
	for _, next := range given.weakestFirst() {
		if values, err = merge.HelmValues(values, next); err != nil {
			return nil, err
		}
	}
	return withValues(merged, values), nil
}

// settleChart brings a changed chart back to its form: with the files that a JSON patch added read
// in, and with a name that follows the release's.
func settleChart(before, after value.Map) (value.Map, error) {
	added := value.Map{"valuesFile": after["valuesFile"], "additionalValuesFiles": after["additionalValuesFiles"]}
	rest := maps.Clone(after)
	maps.DeleteFunc(rest, func(key string, _ any) bool { return slices.Contains(valuesFields[1:], key) })
	if written := rest[valuesInline]; written != nil {
		if _, _, err := readValues(value.Map{valuesInline: written}, seeAll); err != nil {
			return nil, err
		}
	}
	if values, ok := rest[valuesInline].(value.Map); ok {
		rest[valuesInline] = withoutNulled(before[valuesInline], values)
	}
	settled, err := mergeIntoChart(rest, added)
	if err != nil {
		return nil, err
	}
	return settleMetadata(before, settled)
}

// settleMetadata keeps a change to a chart's metadata, which Helm never sees, from doing nothing.
func settleMetadata(before, settled value.Map) (value.Map, error) {
	if namespace := value.Get(settled, "metadata", "namespace"); namespace != nil {
		settled = value.With(value.With(settled, nil, "metadata", "namespace"), namespace, "namespace")
	}
	if name := value.Text(settled, "metadata", "name"); name != chartName(before) && name != chartName(settled) && name != "" {
		return nil, diag.Errorf(value.Pos(value.Get(settled, "metadata", "name")), "a chart is named after its release").WithHint("change /releaseName instead")
	}
	if chartName(settled) != chartName(before) {
		name := settled["releaseName"]
		if name == nil {
			name = settled["name"]
		}
		settled = value.With(settled, name, "metadata", "name")
	}
	return settled, nil
}

// withoutNulled removes the values that a change has turned into null, as a merge would.
func withoutNulled(before any, after value.Map) value.Map {
	kept := value.Map{}
	for key, item := range after {
		was := value.Get(before, key)
		if fields, isMap := item.(value.Map); isMap {
			kept[key] = withoutNulled(was, fields)
		} else if !value.IsNull(item) || was == nil || value.IsNull(was) {
			kept[key] = item
		}
	}
	return kept
}
