package workspace

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"kgen/internal/diag"
	"kgen/phase1"
)

// Sides is a target at a revision and in the work tree. A side that lacks it has no directory.
type Sides struct {
	Name          string
	Before, After string
}

// ChangedSides exports a revision, and returns those targets of args that may differ from it, sorted.
// On each side, DIR/... follows that side's own settings.
func (w *Workspace) ChangedSides(ctx context.Context, revision *Revision, args []string) ([]Sides, error) {
	// One directory is always built: that is right even if a plugin reads files that nothing names.
	_, isPattern := CutPattern(args[0])
	oneDirectory := len(args) == 1 && !isPattern

	var changed, committed []string
	var asking errgroup.Group // git works while the targets are read
	asking.Go(func() (err error) { changed, err = revision.Changed(ctx); return err })
	asking.Go(func() (err error) { committed, err = revision.readTree(ctx); return err })
	var current map[string]*phase1.Plan
	if !oneDirectory {
		current = w.currentPlans(ctx, revision, args)
	}
	if err := asking.Wait(); err != nil {
		return nil, err
	}
	if sides, sure := w.sidesFromPart(ctx, revision, current, changed, committed); sure {
		return sides, nil
	}

	if err := revision.export(ctx, "tree", "--all"); err != nil {
		return nil, err
	}
	all, err := w.sides(revision, args)
	if err != nil || oneDirectory {
		return all, err
	}

	reached := w.reachedSides(ctx, revision, changed, all)
	return slices.DeleteFunc(all, func(s Sides) bool {
		if s.After == "" || reached[s.Before] || reached[s.After] {
			return false
		}
		if s.Before != "" {
			return true
		}
		// It is new to the list, unless git does not see it: it is ignored, or in a submodule.
		exported, _ := revision.Exported(s.After)
		return !HasKustomization(exported)
	}), nil
}

// reachedSides returns the directories, on either side, whose builds read a changed path.
func (w *Workspace) reachedSides(ctx context.Context, revision *Revision, changed []string, all []Sides) map[string]bool {
	var olds, news, exported []string
	for _, s := range all {
		if s.After != "" {
			news = append(news, s.After)
		}
	}
	change := NewChange(changed)
	reached := map[string]bool{}
	for _, dir := range w.Reached(ctx, change, news) {
		reached[dir] = true
	}
	// The two sides read the same files up to the first that differs. So the old side can only be
	// reached alone by a file that is gone, such as an overlay's own copy of a chart.
	if !change.Deletes() {
		return reached
	}
	for _, s := range all {
		if s.Before != "" && s.After != "" && !reached[s.After] {
			olds = append(olds, s.Before)
		}
	}
	for _, path := range changed {
		path, _ = rebase(path, revision.Top, revision.Dir)
		exported = append(exported, path)
	}
	for _, dir := range w.Reached(ctx, NewChange(exported), olds) {
		reached[dir] = true
	}
	return reached
}

func (w *Workspace) sides(revision *Revision, args []string) ([]Sides, error) {
	earlier := w.at(revision)
	byName := map[string]Sides{}
	for _, arg := range args {
		dir, isPattern := CutPattern(arg)
		exported, inside := revision.Exported(dir)
		if !inside {
			return nil, diag.Errorf(diag.Pos{}, "%s is outside the repository %s", dir, revision.Top).WithHint("compare one repository at a time")
		}
		news, err := w.present(dir, isPattern)
		if err != nil {
			return nil, err
		}
		olds, _ := earlier.present(exported, isPattern) // the change may be what mends the settings
		if len(olds) == 0 && len(news) == 0 {
			return nil, diag.Errorf(diag.Pos{}, "%s has no kustomization, now or at %s", arg, revision.Name).
				WithHint("name a target's directory, or DIR/... for the targets below DIR")
		}
		for _, old := range olds {
			name, _ := rebase(old, exported, dir)
			s := byName[name]
			s.Name, s.Before = name, old
			byName[name] = s
		}
		for _, current := range news {
			name := filepath.Clean(current)
			s := byName[name]
			s.Name, s.After = name, current
			byName[name] = s
		}
	}
	var all []Sides
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		all = append(all, byName[name])
	}
	return all, nil
}

// present returns the targets that an argument stands for, on a side that may lack its directory.
func (w *Workspace) present(dir string, isPattern bool) ([]string, error) {
	switch {
	case isPattern && isDir(dir):
		return w.Targets(dir)
	case HasKustomization(dir):
		return []string{dir}, nil
	}
	return nil, nil
}

// at returns the workspace of an exported revision. If its settings cannot be read, today's apply.
func (w *Workspace) at(revision *Revision) *Workspace {
	settings, err := revision.Settings(".")
	if err != nil {
		w.warn(errors.New("the settings at " + revision.Name + " cannot be read, so those of the work tree apply there too"))
		current := *w.Settings
		current.Dir, _ = revision.Exported(current.Dir)
		settings = &current
	}
	return &Workspace{Settings: settings, Reader: w.Reader}
}
