// Package gitrepo asks git about the user's repository, and never changes it.
package gitrepo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"kgen/internal/proc"
)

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

// Export writes the files of a revision into a new folder in scratch, and returns it. It goes
// through an index of its own: git archive would leave out files marked export-ignore.
func Export(ctx context.Context, top, revision, scratch string) (string, error) {
	tree, err := git(ctx, top, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{tree}")
	if err != nil {
		return "", fmt.Errorf("%q is not a revision of this repository; a shallow clone may have to fetch it first", revision)
	}
	index := []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}
	if _, err := git(ctx, top, index, "read-tree", "--no-sparse-checkout", tree); err != nil {
		return "", err
	}
	dir := filepath.Join(scratch, "tree")
	_, err = git(ctx, top, index, "checkout-index", "--all", "--prefix="+dir+string(filepath.Separator))
	return dir, err
}

// Changed returns the absolute paths that the next commit changes, adds or deletes, with both names
// of a renamed file. If from and to are given, it compares those revisions instead.
func Changed(ctx context.Context, from, to string) ([]string, error) {
	top, err := Top(ctx, ".")
	if err != nil {
		return nil, err
	}
	args := []string{"diff", "--name-only", "--no-renames", "--no-relative", "-z", "--cached"}
	if from != "" && to != "" {
		args = append(args[:len(args)-1], "--end-of-options", from+"..."+to)
	}
	listing, err := git(ctx, "", nil, args...)
	var paths []string
	for name := range strings.SplitSeq(listing, "\x00") {
		if name != "" {
			paths = append(paths, filepath.Join(top, name))
		}
	}
	return paths, err
}
