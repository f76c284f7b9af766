// Package nearmiss finds the changes that seem meant for a config, and do not reach it. Left alone,
// each would let a plugin run with the base's values.
package nearmiss

import (
	"kgen/internal/diag"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/trace"
	"kgen/phase1/internal/config"
)

// Record is what the layers of a tree have tried to change, and what was in their reach.
type Record struct {
	Root *resolved.Visit
	// Configs are all that were declared, with the deleted ones.
	Configs []*config.Config
	// Unseen is set if there may be more, in something that could not be fetched or built.
	Unseen bool

	Entries      []Entry
	Declarations []Declaration
	Directories  []Directory
	Patches      []Patch
	Replacements []Replacement
	Assignments  []Assignment
}

// Entry is an item of generators.
type Entry struct {
	layer.Entry
	Reach []*config.Config
}

// Declaration is a config that overrides none.
type Declaration struct {
	config.Declared
	Reach, Lookalikes []*config.Config
}

// Directory is a directory of configs, as it was built.
type Directory struct {
	Layer     *layer.Layer
	Configs   []*config.Config
	Histories []*trace.History // of each config; nil where that is not known
	Steps     []*trace.Step
}

// Patch is one of a visit's patches.
type Patch struct {
	config.Patched
	Visit *resolved.Visit
	Reach []*config.Config
}

// Replacement is one of a visit's replacements.
type Replacement struct {
	layer.Replacement
	Visit *resolved.Visit
	Reach []*config.Config
	Aims  []config.Aim
}

// Assignment is a --set that fits no config.
type Assignment struct {
	layer.Assignment
	Reach []*config.Config
}

// Report is what Find has found.
type Report struct {
	Warnings []error
	// Problems are the misses that are sure to be mistakes.
	Problems []error
	// MayRead are the files that patches may give to configs that are out of sight.
	MayRead []resolved.Input
}

func (r *Report) warn(warning *diag.Error) { r.Warnings = append(r.Warnings, warning) }

// Find looks at all changes once the configs are final, since a sibling's config is a near miss too.
func Find(record Record) (report Report) {
	for _, e := range record.Entries {
		report.emptyEntry(e.Entry, e.Reach)
	}
	for _, d := range record.Directories {
		report.inDirectory(d)
	}
	for _, d := range record.Declarations {
		report.missedOverride(d, record.Unseen)
	}
	for _, p := range record.Patches {
		report.idlePatch(p)
		report.nearlySelected(p)
	}
	for _, c := range record.Configs {
		report.slipsOf(c)
	}
	for _, a := range record.Assignments {
		report.misspeltKind(record.Root, a)
	}
	report.idleTargets(record.Replacements)
	report.missedConfigs(record)
	return report
}

func notDeleted(configs []*config.Config) []*config.Config {
	return config.Filter(configs, func(c *config.Config) bool { return !c.Deleted() })
}
