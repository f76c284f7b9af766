package workspace

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/yaml"

	"kgen/internal/files"
	"kgen/phase1"
)

// sidesFromPart is ChangedSides for the common change, which deletes nothing and keeps the list of
// targets. It exports only the folders of the reached targets, since writing all files takes longer
// than the rest of a diff. It returns false unless it is sure that they build as in a full export.
func (w *Workspace) sidesFromPart(ctx context.Context, revision *Revision, current map[string]*phase1.Plan, changed, committed []string) ([]Sides, bool) {
	change := NewChange(changed)
	if current == nil || w.ReadsOnlyInputs == nil || change.Deletes() {
		return nil, false
	}
	var reached []string
	needed := slices.Clone(changed)
	for _, target := range slices.Sorted(maps.Keys(current)) {
		if !w.reaches(change, current[target]) {
			continue
		}
		reached = append(reached, target)
		for _, input := range current[target].Inputs {
			if isKustomizationName(input) {
				input = filepath.Dir(input)
			}
			needed = append(needed, input)
		}
	}
	slices.Sort(needed)
	part := NewChange(slices.Compact(needed))
	if revision.exportPart(ctx, committed, part) != nil || slices.ContainsFunc(changed, revision.mayChangeTargets) {
		return nil, false
	}

	sides, olds := make([]Sides, len(reached)), make([]string, len(reached))
	for i, target := range reached {
		var inside bool
		if olds[i], inside = revision.Exported(target); !inside {
			return nil, false
		}
		sides[i] = Sides{Name: target, Before: olds[i], After: target}
	}
	isMissing := func(input string) bool {
		original, inside := rebase(input, revision.Dir, revision.Top)
		return !inside || !part.holds(original)
	}
	for _, plan := range w.Plans(ctx, olds) {
		if plan.Root == nil || !w.ReadsOnlyInputs(plan) || slices.ContainsFunc(plan.Inputs, isMissing) {
			return nil, false
		}
	}
	return sides, true
}

// currentPlans returns the plan of each target of args in the work tree, or nil if an argument has none.
func (w *Workspace) currentPlans(ctx context.Context, revision *Revision, args []string) map[string]*phase1.Plan {
	var targets []string
	for _, arg := range args {
		dir, isPattern := CutPattern(arg)
		_, inside := revision.Exported(dir)
		found, err := w.present(dir, isPattern)
		if err != nil || len(found) == 0 || !inside {
			return nil
		}
		targets = append(targets, found...)
	}
	plans := map[string]*phase1.Plan{}
	for i, plan := range w.Plans(ctx, targets) {
		plans[filepath.Clean(targets[i])] = plan
	}
	return plans
}

// exportPart exports those of the committed paths that lie in part.
func (r *Revision) exportPart(ctx context.Context, committed []string, part *Change) error {
	const maxArguments = 30_000 // bytes that every system allows
	args, size := []string{"--"}, 0
	for _, path := range committed {
		if part.holds(path) {
			name, _ := rebase(path, r.Top, ".")
			args = append(args, filepath.ToSlash(name))
			size += len(name) + 1
		}
	}
	if size > maxArguments {
		return errors.New("too many files to name")
	}
	return r.export(ctx, "part", args...)
}

func isKustomizationName(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// mayChangeTargets takes a changed path that is exported, unless it is new.
func (r *Revision) mayChangeTargets(path string) bool {
	exported, _ := rebase(path, r.Top, r.Dir)
	name := filepath.Base(path)
	switch {
	case name == SettingsFile, name == files.PreparedMarker, !isPlainFile(path), exists(exported) && !isPlainFile(exported):
		return true
	case !isKustomizationName(path):
		return false
	}
	before, errBefore := readIncludes(exported)
	after, errAfter := readIncludes(path)
	return errBefore != nil || errAfter != nil || !reflect.DeepEqual(before, after)
}

func isPlainFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

// includes are the fields of a kustomization that decide which kustomizations are targets.
type includes struct {
	Kind, Resources, Sources, Bases, Components, Generators, Transformers, Validators any
}

func readIncludes(path string) (found includes, err error) {
	text, err := files.Root{Disk: files.NewDisk(true, nil), Dir: filepath.Dir(path)}.LoadYAML(path)
	if err == nil {
		err = yaml.Unmarshal(text.Bytes, &found)
	}
	return found, err
}
