package nearmiss

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"kgen/internal/diag"
	"kgen/internal/layer"
	"kgen/internal/value"
	"kgen/phase1/internal/config"
	"kgen/phase1/internal/paths"
)

// slipsOf looks at each change that merges into a config. A JSON patch says that a new key is meant.
func (r *Report) slipsOf(c *config.Config) {
	for i, revision := range c.History[1:] {
		isMeant := revision.Form == config.JSONPatch || revision.Form == config.Replacement
		if !isMeant && !revision.FromOtherSide {
			r.misspeltKeys(c.ID(), c.History[i].Value, revision.Value)
		}
	}
}

// misspeltKeys finds a key that a change adds beside one that it nearly spells, which then keeps
// the base's value.
func (r *Report) misspeltKeys(id layer.ID, original, changed value.Map) {
	kind, _ := paths.KindOf(id)
	var compare func(before, after value.Map, top bool)
	compare = func(before, after value.Map, top bool) {
		for _, key := range slices.Sorted(maps.Keys(after)) {
			old, wasMap := before[key].(value.Map)
			isMetadata := top && key == "metadata"
			if fields, isMap := after[key].(value.Map); wasMap && isMap && !isMetadata {
				compare(old, fields, false)
			}
			if before[key] != nil {
				continue
			}
			for _, kept := range slices.Sorted(maps.Keys(before)) {
				untouched := value.Equal(before[kept], after[kept]) && value.Pos(before[kept]) == value.Pos(after[kept])
				isOneKeyToThePlugin := top && kind.AnyCase && strings.EqualFold(key, kept)
				if isSlip(key, kept) && untouched && !isOneKeyToThePlugin {
					r.warn(diag.Errorf(value.Pos(after[key]), "this adds %q to %s, and leaves its %q as it is", key, id, kept).
						WithNote("%s: sets that", value.Pos(before[kept])).
						WithHint("did you mean %q? If both are meant, give that one too, or add this one with a JSON patch", kept))
				}
			}
		}
	}
	compare(original, changed, true)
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
