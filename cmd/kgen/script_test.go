package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"
)

func TestScripts(t *testing.T) {
	var goEnv map[string]string // for pre-commit, which compiles the hook
	settings, err := exec.Command("go", "env", "-json", "GOMODCACHE", "GOCACHE", "GOPROXY", "GOSUMDB", "GOFLAGS").Output()
	if err := errors.Join(err, json.Unmarshal(settings, &goEnv)); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join(repo, "testdata", "script"),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("REPO", repo)
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			env.Setenv("KUSTOMIZE_PLUGIN_HOME", filepath.Join(repo, "testdata", "plugins"))
			env.Setenv("SOPS_AGE_KEY_FILE", filepath.Join(env.WorkDir, "key.txt"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			for _, who := range []string{"AUTHOR", "COMMITTER"} {
				env.Setenv("GIT_"+who+"_NAME", "test")
				env.Setenv("GIT_"+who+"_EMAIL", "test@example.com")
			}
			for name, value := range goEnv {
				env.Setenv(name, value)
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"same": same, "status": status, "shop": shop, "encrypt": encrypt, "serve": serve,
			"resave": resave, "repeat": repeat, "await": await, "gone": gone,
		},
	})
}

// same DIR TWIN [FLAG...] checks that kgen builds DIR to the bytes that kustomize builds TWIN to.
// Afterwards the plugins' logs hold only what kgen ran.
func same(ts *testscript.TestScript, _ bool, args []string) {
	flags := append([]string{"build", "--enable-alpha-plugins", "--enable-exec"}, args[2:]...)
	ts.Check(ts.Exec("kustomize", append(flags, args[1])...))
	want := ts.ReadFile("stdout")
	for _, log := range []string{"calls", "reads"} {
		ts.Check(os.RemoveAll(filepath.Join(ts.Getenv("WORK"), log)))
	}
	ts.Check(ts.Exec("kgen", append(flags, args[0])...))
	if diff := cmp.Diff(want, ts.ReadFile("stdout")); diff != "" || want == "" {
		ts.Fatalf("output is empty or differs (-kustomize +kgen):\n%s", diff)
	}
}

// status N PROGRAM [ARG...] runs a program that must exit with N.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// shop DIR [PROJECT] writes a base with a Deployment and a Vault generator.
func shop(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.CopyFS(ts.MkAbs(args[0]), os.DirFS(filepath.Join(repo, "testdata", "fixtures", "shop"))))
	if len(args) > 1 {
		config := filepath.Join(args[0], "vault.yaml")
		ts.Check(os.WriteFile(ts.MkAbs(config), []byte(strings.Replace(ts.ReadFile(config), "staging", args[1], 1)), 0o600))
	}
}

// encrypt FILE... encrypts values in place, with SOPS and a new age key.
func encrypt(ts *testscript.TestScript, _ bool, files []string) {
	key := ts.Getenv("SOPS_AGE_KEY_FILE")
	if _, err := os.Stat(key); err != nil {
		ts.Check(ts.Exec("age-keygen", "-o", key))
	}
	ts.Check(ts.Exec("age-keygen", "-y", key))
	recipient := strings.TrimSpace(ts.ReadFile("stdout"))
	for _, file := range files {
		ts.Check(ts.Exec("sops", "encrypt", "--age", recipient, "--encrypted-regex", "^(data|stringData|value)$", "-i", file))
	}
}

// serve DIR serves a folder on loopback as $SERVER, and logs each request to the file requests.
func serve(ts *testscript.TestScript, _ bool, args []string) {
	log, err := os.Create(ts.MkAbs("requests"))
	ts.Check(err)
	files := http.FileServer(http.Dir(ts.MkAbs(args[0])))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintln(log, r.URL.Path)
		files.ServeHTTP(w, r)
	}))
	ts.Defer(func() { server.Close(); _ = log.Close() })
	ts.Setenv("SERVER", server.URL)
}

// resave HOW FILE... saves files again: with variables expanded, or as Windows tools do.
func resave(ts *testscript.TestScript, _ bool, args []string) {
	for _, file := range args[1:] {
		content := []byte(ts.ReadFile(file))
		var err error
		switch args[0] {
		case "expanded":
			content = []byte(os.Expand(string(content), ts.Getenv))
		case "windows":
			content = append([]byte("\ufeff"), bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n"))...)
		case "utf16":
			content, err = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(content)
		}
		ts.Check(errors.Join(err, os.WriteFile(ts.MkAbs(file), content, 0o600)))
	}
}

// repeat N FILE TEXT appends TEXT N times. In both, @ counts from 0 and ^ from 1; \n is a newline.
func repeat(ts *testscript.TestScript, _ bool, args []string) {
	count, err := strconv.Atoi(args[0])
	ts.Check(err)
	for i := range count {
		fill := strings.NewReplacer("@", strconv.Itoa(i), "^", strconv.Itoa(i+1), `\n`, "\n")
		path := ts.MkAbs(fill.Replace(args[1]))
		ts.Check(os.MkdirAll(filepath.Dir(path), 0o700))
		file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		ts.Check(err)
		_, err = file.WriteString(fill.Replace(args[2]))
		ts.Check(errors.Join(err, file.Close()))
	}
}

func eventually(ts *testscript.TestScript, what string, holds func() bool) {
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting until %s", what)
		}
	}
}

// await FILE waits until a file has content.
func await(ts *testscript.TestScript, _ bool, args []string) {
	eventually(ts, args[0]+" is written", func() bool {
		info, err := os.Stat(ts.MkAbs(args[0]))
		return err == nil && info.Size() > 0
	})
}

// gone FILE waits until the process whose id is in the file has ended.
func gone(ts *testscript.TestScript, _ bool, args []string) {
	pid := strings.TrimSpace(ts.ReadFile(args[0]))
	eventually(ts, "process "+pid+" ends", func() bool {
		if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err == nil {
			return bytes.Contains(stat, []byte(") Z")) // a container may have nobody to reap it
		}
		return exec.Command("sh", "-c", `kill -0 "$0"`, pid).Run() != nil
	})
}
