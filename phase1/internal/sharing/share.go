package sharing

import (
	"slices"
	"strings"

	"kgen/internal/diag"
	"kgen/internal/layer"
	"kgen/internal/merge"
	"kgen/internal/resolved"
	"kgen/internal/value"
	"kgen/phase1/internal/config"
)

// share makes earlier the leader of later, and gives it the changes of both.
func (d *Diamond) share(e layer.Entry, earlier, later *config.Config) (warnings []error) {
	sides := merge.Sides{Earlier: earlier.Version(), Later: later.Version()}
	joined := merge.ThreeWayConfig(sides, earlier.ListKeys(d.visit), sameMeaning)
	for _, field := range joined.Conflicts {
		warnings = append(warnings, conflict(earlier, later, field))
	}
	var merged value.Map
	if joined.Merged != nil {
		merged = merge.ConfigOf(joined.Merged).(value.Map)
	}
	for _, copied := range slices.Concat(copiedByOneSide(earlier, later), copiedByOneSide(later, earlier)) {
		if merged != nil && !copied.IsCurrentIn(merged) {
			warnings = append(warnings, resolved.StaleCopy(copied.Pos, copied.From.String(), earlier.ID(), e.Pos))
		}
	}
	earlier.HasOtherSidesOverrides = earlier.HasOtherSidesOverrides || later.HasOtherSidesOverrides || !areAlike(earlier, later)
	earlier.Absorb(later, merged)
	return warnings
}

// copiedByOneSide returns the copies of c that are right so far, and that other has not made too.
func copiedByOneSide(c, other *config.Config) (copies []config.Copy) {
	for _, copied := range c.Copies {
		if copied.IsCurrentIn(c.Value()) && !slices.ContainsFunc(other.Copies, copied.IsBySameOperation) {
			copies = append(copies, copied)
		}
	}
	return copies
}

func conflict(earlier, later *config.Config, field string) error {
	if field == "" {
		return diag.Errorf(later.Latest().Pos, "one side of a merge deletes %s and the other overrides it; the later, this one, wins",
			earlier.ID()).
			WithNote("%s: the earlier side's change", earlier.Latest().Pos).WithHint("make the change in one of them only")
	}
	where := func(c *config.Config) diag.Pos {
		if pos := value.Pos(value.Get(c.Value(), strings.Split(field, ".")...)); pos.File != "" {
			return pos
		}
		return c.Latest().Pos
	}
	_, laterSide, _ := resolved.Sides(earlier.Visit, later.Visit)
	earlierLayer := earlier.Latest().Writer
	for _, revision := range earlier.History[1:] {
		if revision.Pos.File == where(earlier).File {
			earlierLayer = revision.Writer
		}
	}
	const both = "%s and %s both change %s of %s; the later, %[2]s, wins"
	return diag.Errorf(where(later), both, earlierLayer.Name("."), laterSide.Layer.Name("."), field, earlier.ID()).
		WithNote("%s: the earlier side's change", where(earlier)).
		WithHint("make the change in one of them only, or the same in both")
}
