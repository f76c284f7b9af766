package workspace

import (
	"context"
	"path/filepath"
	"slices"

	"kgen/internal/files"
	"kgen/internal/fspath"
)

// Tracking is what git makes of the files of a work tree. Outside one, Top is empty, and git neither
// tracks nor ignores anything.
type Tracking struct {
	Top     string
	ignored *PathSet
}

// TrackingAround asks about the work tree that holds dir.
func TrackingAround(ctx context.Context, dir string) (Tracking, error) {
	dir, _, _ = files.Local().Resolve(dir)
	t := Tracking{ignored: NewPathSet(nil)}
	if !slices.ContainsFunc(append(fspath.Parents(dir), dir), isTopOfWorkTree) {
		return t, nil
	}
	var err error
	if t.Top, err = Top(ctx, dir); err != nil {
		return t, err
	}
	ignored, err := git(ctx, t.Top, nil, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
	t.ignored = NewPathSet(splitPaths(t.Top, ignored))
	return t, err
}

// Ignores takes an absolute path.
func (t Tracking) Ignores(path string) bool { return t.ignored.holds(path) }

// Tracks reports whether git has a file in or below an absolute path.
func (t Tracking) Tracks(ctx context.Context, path string) bool {
	return t.Top != "" && fspath.Within(path, t.Top) && tracks(ctx, t.Top, path)
}

func tracks(ctx context.Context, top, path string) bool {
	listing, err := git(ctx, top, nil, "--literal-pathspecs", "ls-files", "--", path)
	return err != nil || listing != ""
}

func isTopOfWorkTree(dir string) bool { return fspath.IsTaken(filepath.Join(dir, ".git")) }
