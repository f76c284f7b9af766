package diag

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestText(t *testing.T) {
	inner, outer := Pos{"base/a.yaml", 3}, Pos{"prod/kustomization.yaml", 2}
	for want, problem := range map[string]*Error{
		"EOF":                            At(Pos{}, io.EOF),
		"a.yaml: EOF":                    At(Pos{File: "a.yaml"}, io.EOF),
		"prod/kustomization.yaml:2: bad": At(outer, Errorf(Pos{}, "bad")),
		"base/a.yaml:3: bad":             At(outer, Errorf(inner, "bad")),
		"base/a.yaml:3: bad\n  one\n  two\n  included from prod/kustomization.yaml:2\nhint: mend it": Via([]Pos{outer},
			Errorf(inner, "bad").WithHint("mend it").WithNote("one\ntwo")),
	} {
		if got := problem.Error(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// The builds of several targets share the problems of their bases.
func TestAtLeavesTheOriginalAlone(t *testing.T) {
	shared := Errorf(Pos{}, "bad").Because(io.EOF)
	placed := At(Pos{"a.yaml", 1}, shared).WithNote("more")
	if shared.Error() != "bad" || !errors.Is(placed, io.EOF) {
		t.Errorf("the original is %q, and the copy's cause %v", shared, placed.Cause)
	}
}

func TestSplitDropsRepeats(t *testing.T) {
	twice := Errorf(Pos{"a.yaml", 1}, "bad")
	var got []string
	for _, problem := range Split(nil, errors.Join(twice, errors.Join(io.EOF, Via([]Pos{{"b.yaml", 1}}, twice)))) {
		got = append(got, problem.Error())
	}
	if diff := cmp.Diff([]string{"a.yaml:1: bad", "EOF"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestChoose(t *testing.T) {
	for word, want := range map[string]string{
		"resourcez": `did you mean "resources"?`,
		"PATCHES":   `did you mean "patches"?`,
		"config":    `did you mean "configMapGenerator"?`,
		"zone":      "use one of: resources, patches, configMapGenerator",
	} {
		if got := Choose(word, []string{"resources", "patches", "configMapGenerator"}); got != want {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
}

func TestRecoverQuotesNothing(t *testing.T) {
	err := func() (err error) {
		defer Recover(Pos{"a.yaml", 1}, &err)
		panic("hunter2")
	}()
	if err == nil || !strings.HasPrefix(err.Error(), "a.yaml:1: ") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
