package phase1

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/jsonptr"
	"kgen/internal/layer"
	"kgen/internal/trace"
	"kgen/internal/value"
	"kgen/phase1/internal/paths"
)

// warnOfSlips finds a key that a change adds beside one that it nearly spells, which then keeps
// the base's value.
func (r *resolver) warnOfSlips(id layer.ID, original, changed value.Map) {
	kind, _ := paths.KindOf(id)
	var compare func(before, after value.Map, top bool)
	compare = func(before, after value.Map, top bool) {
		for _, key := range slices.Sorted(maps.Keys(after)) {
			old, wasMap := before[key].(value.Map)
			if fields, isMap := after[key].(value.Map); wasMap && isMap && (!top || key != "metadata") {
				compare(old, fields, false)
			}
			if before[key] != nil {
				continue
			}
			for _, kept := range slices.Sorted(maps.Keys(before)) {
				untouched := value.Equal(before[kept], after[kept]) && value.Pos(before[kept]) == value.Pos(after[kept])
				if isSlip(key, kept) && untouched && (!top || !kind.AnyCase || !strings.EqualFold(key, kept)) {
					r.warn(diag.Errorf(value.Pos(after[key]), "this adds %q to %s, and leaves its %q as it is", key, id, kept).
						WithNote("%s: sets that", value.Pos(before[kept])).
						WithHint("did you mean %q? If both are meant, give that one too, or add this one with a JSON patch", kept))
				}
			}
		}
	}
	compare(original, changed, true)
}

// warnOfEarlierSlips is for the strategic merge patches inside a directory of configs.
func (r *resolver) warnOfEarlierSlips(id layer.ID, history *trace.History) {
	if history == nil {
		return
	}
	for i, next := range history.Revisions[1:] {
		if next.Step.Patch != nil && len(next.Step.Patch.Docs) > 0 {
			r.warnOfSlips(id, history.Revisions[i].Value, next.Value)
		}
	}
}

// warnOfBeatenValues is for a chart under generators. That keeps kustomize's order of values, in
// which a file of the declaration's can beat what an override puts under valuesInline.
func (r *resolver) warnOfBeatenValues(c *config) {
	_, given, _ := readValues(c.value(), seeAll) // checkInput reports a broken file
	stronger := given.additional
	if given.fileWins {
		stronger = append(stronger, given.file)
	}
	value.Walk(given.inline, func(at jsonptr.Pointer, item any) {
		inline, ok := item.(value.Scalar)
		if !ok || inline.Writer == c.visit.Layer.Root && inline.Pos == value.Pos(value.Get(c.original()[valuesInline], at...)) {
			return
		}
		for _, file := range stronger {
			if kept, ok := value.Get(file, at...).(value.Scalar); ok && kept.Writer == c.visit.Layer.Root && !value.Equal(kept, inline) {
				r.warn(diag.Errorf(inline.Pos, "the value %s of %s has no effect, since a values file beats valuesInline", at, c.id()).
					WithNote("%s: sets it too", kept.Pos).WithHint("give it in a later one of additionalValuesFiles, or declare the chart under helmCharts"))
			}
		}
	})
}

// isSlip reports whether two keys differ by letter case, or by one letter or swap. Keys that differ
// in digits are a series.
func isSlip(a, b string) bool {
	const shortest = 4
	letters := func(key string) string {
		return strings.Map(func(c rune) rune {
			if unicode.IsDigit(c) {
				return -1
			}
			return c
		}, key)
	}
	if max(len(a), len(b)) < shortest || letters(a) == letters(b) || len(a)-len(letters(a)) != len(b)-len(letters(b)) {
		return false
	}
	a, b = strings.ToLower(a), strings.ToLower(b)
	for i := 0; i+1 < len(a); i++ {
		if a[:i]+a[i+1:i+2]+a[i:i+1]+a[i+2:] == b {
			return true
		}
	}
	return levenshtein.ComputeDistance(a, b) <= 1
}

// warnOfEmptyFile is for a file that could have overridden one of configs.
func (r *resolver) warnOfEmptyFile(file files.Text, configs []*config) {
	below := slices.DeleteFunc(slices.Clone(configs), (*config).deleted)
	if len(below) > 0 && file.Start.File != "" {
		r.warn(listConfigs(diag.Errorf(file.Start, "the file is empty, so it overrides no config"), below).
			WithHint("fill it, or remove it from the kustomization"))
	}
}

// warnOfEmptyEntry takes a file of configs, or a directory of such files.
func (r *resolver) warnOfEmptyEntry(e layer.Entry, configs []*config) {
	if e.Layer != nil {
		for _, inner := range e.Layer.Resources {
			r.warnOfEmptyEntry(inner, configs)
		}
	} else if docs, _ := e.Documents(); len(docs) == 0 && !e.Inline {
		r.warnOfEmptyFile(e.Text, configs)
	}
}

func (r *resolver) warnOfEmptyPatch(p *layer.Patch, configs []*config) {
	if len(p.Docs)+len(p.Ops) == 0 && p.Text.Start.File != p.Pos.File {
		r.warnOfEmptyFile(p.Text, configs)
	}
}

// warnOfIdlePatch finds the patches that look like overrides and can change nothing.
func (r *resolver) warnOfIdlePatch(p *layer.Patch, configs []*config) {
	r.warnOfEmptyPatch(p, configs)
	atCharts := false
	for _, op := range p.Ops {
		atCharts = atCharts || p.Target.Kind == "Kustomization" && strings.HasPrefix(op.Path+"/", "/helmCharts/")
	}
	for _, doc := range p.Docs {
		atCharts = atCharts || doc.Node.Field("helmCharts") != nil && (doc.Node.GetKind() == "Kustomization" || p.Target != nil && p.Target.Kind == "Kustomization")
	}
	if atCharts {
		r.warn(diag.Errorf(p.Pos, "a patch cannot change a kustomization file, so this one reaches no chart").
			WithHint("aim it at the kind HelmChartInflationGenerator, with paths such as /valuesInline/size, as `kgen plan` shows them"))
	}
}
