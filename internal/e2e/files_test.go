//go:build e2e && linux

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}

// writeFile returns the file's path.
func writeFile(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func tail(t *testing.T, path string) string {
	lines := strings.Split(readFile(t, path), "\n")
	return strings.Join(lines[max(0, len(lines)-logTailLines):], "\n")
}

// copyExamples returns a shell in a copy of the manual's examples. Its one age key is new, and opens only sops/prod.
func copyExamples(t *testing.T, sh shell) shell {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join(repo, "docs", "examples"))))
	sh = sh.in(dir).with(
		"SOPS_AGE_KEY_FILE="+filepath.Join(dir, "sops", "key.txt"),
		"KUSTOMIZE_PLUGIN_HOME="+filepath.Join(dir, "secret-getter", "plugins"),
	)
	sh.run(t, filepath.Join(dir, "sops", "new-key.sh"))
	return sh
}
