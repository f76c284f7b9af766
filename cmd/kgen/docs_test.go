package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	relativeLink = regexp.MustCompile(`\]\(([^)#:]+)[^):]*\)`)
)

// TestManual runs each console block in a copy of the examples, and follows each link. In the
// expected output, ... stands for the rest of a line.
func TestManual(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(repo, "docs", "*.md"))
	for _, page := range append(pages, filepath.Join(repo, "README.md")) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			for _, link := range relativeLink.FindAllSubmatch(text, -1) {
				if _, err := os.Stat(filepath.Join(filepath.Dir(page), string(link[1]))); err != nil {
					t.Errorf("broken link: %v", err)
				}
			}
			for _, block := range consoleBlock.FindAllSubmatch(text, -1) {
				runBlock(t, string(block[1]))
			}
		})
	}
}

func runBlock(t *testing.T, block string) {
	var script, want string
	for line := range strings.Lines(block) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			script += command
		} else {
			want += strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*")
		}
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(repo, "docs", "examples"))); err != nil {
		t.Fatal(err)
	}
	shell := exec.Command("sh", "-c", "unset MAKEFLAGS MAKELEVEL MFLAGS\n"+script)
	shell.Dir, shell.Env = dir, append(os.Environ(), "LC_ALL=C", "PWD="+dir)
	got, _ := shell.CombinedOutput() // some blocks show a failure
	if !regexp.MustCompile(`\A` + want + `\z`).Match(got) {
		t.Errorf("the manual says\n%s\nbut the commands print\n%s", block, got)
	}
}
