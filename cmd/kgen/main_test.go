package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

// repo is the top of this repository.
var repo string

// TestMain builds the real program, and puts it and the pinned tools on the PATH.
func TestMain(m *testing.M) {
	repo, _ = filepath.Abs(filepath.Join("..", ".."))
	bin, err := os.MkdirTemp("", "kgen-test-")
	if err == nil {
		defer func() { _ = os.RemoveAll(bin) }()
		err = buildKgen(bin)
	}
	if err != nil {
		panic(err)
	}
	path := []string{bin, filepath.Join(repo, "testdata", "bin"), filepath.Join(repo, ".tools", "bin"), os.Getenv("PATH")}
	_ = os.Setenv("PATH", strings.Join(path, string(os.PathListSeparator)))
	m.Run()
}

func buildKgen(dir string) error {
	args := []string{"build", "-o", dir}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if out, err := exec.Command("go", append(args, ".")...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}
