package diff

import (
	"slices"
	"strings"
	"testing"
)

func TestNamesStayText(t *testing.T) {
	for name, want := range map[string]string{
		"apps/my_shop": "apps/my_shop",
		"a|b":          "a&#124;b",
		"__a__":        "&#95;&#95;a&#95;&#95;",
		"[a](b)":       "&#91;a&#93;(b)",
		"</code>`":     "&lt;/code&gt;&#96;",
		"a\n# b":       "&#34;a&#92;n# b&#34;",
	} {
		if got := code(name); got != "<code>"+want+"</code>" {
			t.Errorf("%q: got %s", name, got)
		}
	}
}

func TestMarkdownCutsTheLongestParts(t *testing.T) {
	const limit = 5000
	target := func(resources, lines, width int) Target {
		line := Line{Added, "field", strings.Repeat("v", width)}
		difference := Difference{Sign: Changed, Kind: "K", Name: "n", Lines: slices.Repeat([]Line{line}, lines)}
		return Target{Name: "big", Status: TargetChanged, Differences: slices.Repeat([]Difference{difference}, resources)}
	}
	small := Target{Name: "small", Status: TargetChanged, Differences: []Difference{{Sign: Changed, Lines: []Line{{Added, "small", "1"}}}}}
	for _, c := range []struct {
		name    string
		targets []Target
		want    []string
	}{
		{"many lines", []Target{target(1, 1000, 9), small}, []string{"more lines are cut", "+ small: 1"}},
		{"one long line", []Target{target(1, 1, 9000), small}, []string{"1 more lines are cut", "+ small: 1"}},
		{"many resources", []Target{target(1000, 1, 9), small}, []string{"more resources are cut", "+ small: 1"}},
		{"many targets", slices.Repeat([]Target{small}, 1000), []string{"more rows are cut", "more targets are cut"}},
	} {
		got := markdown(c.targets, limit)
		if len(got) > limit || strings.Count(got, "```")%2 != 0 || !strings.HasPrefix(got, "| Target |") {
			t.Errorf("%s: %d bytes:\n%s", c.name, len(got), got)
		}
		for _, want := range c.want {
			if !strings.Contains(got, want) {
				t.Errorf("%s: no %q", c.name, want)
			}
		}
	}
}
