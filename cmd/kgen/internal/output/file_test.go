//go:build unix

package output

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listing(t *testing.T, dir string) string {
	entries, err := os.ReadDir(dir)
	must(t, err)
	var found []string
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		found = append(found, entry.Name()+"="+string(content))
	}
	return strings.Join(found, " ")
}

func TestWriteAll(t *testing.T) {
	for _, c := range []struct {
		name, second, input, want string
	}{
		{name: "replaces and adds", second: "new", want: "folder= new=2 old=1"},
		{name: "a folder is in the way", second: "folder", want: "folder= old=0"},
		{name: "a file is in the way", second: "old/below", want: "folder= old=0"},
		{name: "an input", second: "new", input: "new", want: "folder= old=0"},
		{name: "a descriptor that is not open", second: "/dev/fd/987", want: "folder= old=0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			must(t, os.Mkdir("folder", 0o700))
			must(t, os.WriteFile("old", []byte("0"), 0o644))
			err := WriteAll([]File{{Path: "old", Content: []byte("1"), Private: true}, {Path: c.second, Content: []byte("2")}}, []string{Resolve(c.input)})
			if got := listing(t, "."); got != c.want || (err == nil) != strings.HasSuffix(c.want, "old=1") {
				t.Errorf("got %q and error %v, want %q", got, err, c.want)
			}
		})
	}
}

func TestStageBeyondTheLimitOnOpenFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	s := newStage()
	s.namelessLeft = min(s.namelessLeft, 1)
	for _, name := range []string{"a", "b", "c"} {
		must(t, s.add(File{Path: name, Content: []byte(name), Private: true}))
	}
	sweep(".") // as a concurrent run would
	for _, staged := range s.files {
		must(t, staged.moveIntoPlace())
	}
	s.discard()
	if got := listing(t, "."); got != "a=a b=b c=c" {
		t.Errorf("got %q", got)
	}
}

func TestSweep(t *testing.T) {
	const day = 24 * time.Hour
	random := strings.Repeat("A", 26)
	by := func(machine string, pid int) string { return fmt.Sprintf(".kgen-%s-%d-%s", machine, pid, random) }
	for _, c := range []struct {
		why, name string
		age       time.Duration
		stays     bool
	}{
		{"a run that has ended", by(machine(), math.MaxInt32), 0, false},
		{"a slow run", by(machine(), os.Getpid()), day, true},
		{"a run on another machine", by("00000000", math.MaxInt32), 0, true},
		{"an old run on another machine", by("00000000", os.Getpid()), day, false},
		{"an earlier release", ".kgen-" + random, day, false},
		{"not a staged file", ".kgen-prepared", day, true},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		must(t, os.WriteFile(path, nil, 0o600))
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-c.age)))
		sweep(filepath.Dir(path))
		if _, err := os.Stat(path); (err == nil) != c.stays {
			t.Errorf("%s: stays is %v", c.why, err == nil)
		}
	}
}
