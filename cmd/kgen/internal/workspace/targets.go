package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"kgen/cmd/kgen/internal/output"
	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/overlay"
	"kgen/phase1"
)

// Workspace chooses targets.
type Workspace struct {
	Settings *Settings
	Reader   *overlay.Reader
	// Warn, if set, is told of likely mistakes in the settings.
	Warn func(error)
	// MayRead, if set, returns the paths that a plan's build may read besides its inputs.
	MayRead func(*phase1.Plan) []string
	// ReadsOnlyInputs, if set, reports whether no file but a plan's inputs can matter to it.
	ReadsOnlyInputs func(*phase1.Plan) bool
}

func (w *Workspace) warn(warning error) {
	if w.Warn != nil {
		w.Warn(warning)
	}
}

// Targets returns what dir/... stands for, as sorted paths that start with dir. With a mistake in
// the settings, it still returns the other targets.
func (w *Workspace) Targets(dir string) ([]string, error) {
	top := output.Resolve(dir)
	if !isDir(top) {
		return nil, diag.Errorf(diag.Pos{}, "%s is not a directory", dir).WithHint("write DIR/... for the kustomizations below DIR")
	}
	var found []string
	var err error
	if w.listsTargetsFor(top) {
		found, err = w.listed()
	} else {
		found, err = w.Reader.Targets(top)
	}
	var targets []string
	for _, path := range found {
		if target, inside := rebase(path, top, dir); inside && !w.isExcluded(path) {
			targets = append(targets, target)
		}
	}
	slices.Sort(targets)
	return slices.Compact(targets), err
}

// listsTargetsFor is false for a directory elsewhere, of which the settings say nothing.
func (w *Workspace) listsTargetsFor(dir string) bool {
	return w.Settings.Targets != nil && (files.Within(dir, w.Settings.Dir) || files.Within(w.Settings.Dir, dir))
}

func (w *Workspace) isExcluded(dir string) bool {
	return w.Settings.matchesAbsolute(w.Settings.Exclude, dir)
}

func (w *Workspace) listed() ([]string, error) {
	var targets []string
	var problems []error
	for _, pattern := range w.Settings.Targets {
		found, err := w.expand(pattern)
		targets = append(targets, found...)
		switch {
		case err != nil:
			problems = append(problems, diag.At(pattern.Pos, err))
		case len(found) > 0:
		case pattern.isLiteral():
			problems = append(problems, diag.Errorf(pattern.Pos, "the target %s has no kustomization that can be built", pattern.Text).
				WithHint("correct or remove it; for the kustomizations below a folder, write DIR/..."))
		default:
			w.warn(diag.Errorf(pattern.Pos, "%s names no target", pattern.Text).WithHint("correct or remove it"))
		}
	}
	return targets, errors.Join(problems...)
}

func (w *Workspace) expand(pattern Pattern) (targets []string, err error) {
	matches, err := fs.Glob(os.DirFS(w.Settings.Dir), pattern.glob)
	if err != nil {
		return nil, err
	}
	for _, match := range matches {
		dir := filepath.Join(w.Settings.Dir, match)
		switch {
		case pattern.skipsHidden(match) || !isDir(dir):
		case pattern.below:
			below, err := w.Reader.Targets(dir)
			if err != nil {
				return nil, err
			}
			targets = append(targets, below...)
		case canBeTarget(dir):
			targets = append(targets, dir)
		}
	}
	return targets, nil
}

// others returns the kustomizations and Components in or below dir that are neither among targets nor
// excluded. It enters a hidden folder only for a change in it.
func (w *Workspace) others(dir string, targets []string, change *Change) (found []string) {
	top := output.Resolve(dir)
	isTarget := map[string]bool{}
	for _, target := range targets {
		isTarget[target] = true
	}
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil //nolint:nilerr // no kustomization can be built from a folder that cannot be read
		}
		if path != top && strings.HasPrefix(entry.Name(), ".") && !change.Reaches([]string{path}) {
			return fs.SkipDir
		}
		if other, _ := rebase(path, top, dir); !isTarget[other] && !w.isExcluded(path) && HasKustomization(path) && !files.IsPrepared(path) {
			found = append(found, other)
		}
		return nil
	})
	return found
}

// HasKustomization reports whether dir holds a kustomization file, sound or not.
func HasKustomization(dir string) bool { return kustomizationFile(dir) != "" }

func kustomizationFile(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if path := filepath.Join(dir, name); exists(path) {
			return path
		}
	}
	return ""
}

// canBeTarget is true of a broken kustomization too, so that building it reports the mistake.
func canBeTarget(dir string) bool {
	return HasKustomization(dir) && !files.IsPrepared(dir) && !IsComponent(dir)
}

// IsComponent reports whether dir holds a Component, which has no build of its own.
func IsComponent(dir string) bool {
	dir = output.Resolve(dir)
	text, err := files.Root{Disk: files.NewDisk(true, nil), Dir: dir}.LoadYAML(kustomizationFile(dir))
	var header struct{ Kind string }
	return err == nil && yaml.Unmarshal(text.Bytes, &header) == nil && header.Kind == types.ComponentKind
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
