package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func inPreCommit() bool { return os.Getenv("PRE_COMMIT") == "1" }

// protectFileNames keeps a file such as -notes.md or --enable-helm from passing for a flag.
// pre-commit puts the user's args first and then, with no -- between, each existing file once.
func protectFileNames(args []string) []string {
	args = slices.Clone(args)
	seen := map[string]bool{}
	for i, arg := range slices.Backward(args) {
		if _, err := os.Lstat(arg); err != nil || seen[arg] {
			break
		}
		seen[arg] = true
		if strings.HasPrefix(arg, "-") {
			args[i] = "./" + arg
		}
	}
	return args
}

// isGitEntry reports whether pre-commit could have passed path as a changed file. That includes a
// symlink to a folder, and a submodule, which is an empty folder until it is checked out.
func isGitEntry(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || filepath.Clean(path) == "." {
		return false
	}
	if !info.IsDir() {
		return true
	}
	entries, _ := os.ReadDir(path)
	return len(entries) == 0 || slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == ".git" })
}
