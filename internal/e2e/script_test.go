//go:build e2e && linux

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts gives each script a namespace of its own in one cluster. $EXAMPLES is a copy of the manual's.
func TestScripts(t *testing.T) {
	cluster := startCluster(t)
	defineKind(t, cluster, "monitoring.coreos.com", "v1", "PrometheusRule")
	examples := copyExamples(t, cluster)
	kubeconfig := cluster.run(t, "kubectl", "config", "view", "--raw")
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, examples.env...)
			env.Setenv("EXAMPLES", examples.dir)
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			return useOwnNamespace(env, kubeconfig)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"apply": apply, "stored": stored},
	})
}

func useOwnNamespace(env *testscript.Env, kubeconfig string) error {
	path := filepath.Join(env.WorkDir, ".kubeconfig")
	env.Setenv("KUBECONFIG", path)
	if err := os.WriteFile(path, []byte(kubeconfig), 0o600); err != nil {
		return err
	}
	namespace := strings.ReplaceAll(filepath.Base(env.WorkDir), "_", "-")
	sh := shell{}.with("KUBECONFIG=" + path)
	if _, err := sh.try("kubectl", "create", "namespace", namespace); err != nil {
		return err
	}
	_, err := sh.try("kubectl", "config", "set-context", "--current", "--namespace", namespace)
	return err
}

// apply DIR builds a target and applies it, in the way that the manual advises.
func apply(ts *testscript.TestScript, _ bool, args []string) {
	dir := args[0]
	ts.Check(ts.Exec("kgen", "exec", "--enable-exec", dir, "--", "kubectl", "apply", "--validate=strict", "-k", "{}"))
}

// stored OBJECT JSONPATH WANT checks a field of a stored object. A field that is absent is empty.
func stored(ts *testscript.TestScript, _ bool, args []string) {
	object, path, want := args[0], args[1], args[2]
	ts.Check(ts.Exec("kubectl", "get", object, "-o", "jsonpath={"+path+"}"))
	if got := ts.ReadFile("stdout"); got != want {
		ts.Fatalf("%s has %s = %q, want %q", object, path, got, want)
	}
}
