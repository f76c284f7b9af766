package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kgen/internal/proc"
)

// git asks about the user's repository. No caller may change it, not even its index.
func git(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	stdout, stderr, err := proc.Command{Path: "git", Args: args, Dir: dir, Env: env, InUsersRepository: true}.Run(ctx, nil)
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(string(stderr)))
	}
	return strings.TrimSuffix(string(stdout), "\n"), nil
}

// Top returns the top of the work tree that holds dir, which need not exist.
func Top(ctx context.Context, dir string) (string, error) {
	for {
		if _, err := os.Stat(dir); err == nil || filepath.Dir(dir) == dir {
			return git(ctx, dir, nil, "rev-parse", "--show-toplevel")
		}
		dir = filepath.Dir(dir)
	}
}

// Staged returns the absolute paths that the next commit changes, adds or deletes, with both names
// of a renamed file.
func Staged(ctx context.Context) ([]string, error) { return changedPaths(ctx, "--cached") }

// Between is Staged for the commits that lead from one revision to another.
func Between(ctx context.Context, from, to string) ([]string, error) {
	paths, err := changedPaths(ctx, "--end-of-options", from+"..."+to, "--")
	if err != nil { // a shallow clone may lack the merge base, and pre-commit then does the same
		return changedPaths(ctx, "--end-of-options", from+".."+to, "--")
	}
	return paths, nil
}

var diffNames = []string{"diff", "--name-only", "--no-renames", "--no-relative", "-z"}

func changedPaths(ctx context.Context, sides ...string) ([]string, error) {
	top, err := Top(ctx, ".")
	if err != nil {
		return nil, err
	}
	listing, err := git(ctx, "", nil, slices.Concat(diffNames, sides)...)
	return splitPaths(top, listing), err
}

func splitPaths(top, listing string) (paths []string) {
	for name := range strings.SplitSeq(listing, "\x00") {
		if name != "" {
			paths = append(paths, filepath.Join(top, name))
		}
	}
	return paths
}
