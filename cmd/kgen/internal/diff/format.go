package diff

import (
	"fmt"
	"html"
	"strings"
)

var colours = map[Sign]string{Removed: "\x1b[31m", Added: "\x1b[32m", Changed: "\x1b[1m"}

// Text formats differences for a terminal or a log.
func Text(resources []Resource, colour bool) string {
	var b strings.Builder
	write := func(sign Sign, indent, text string) {
		if colour {
			fmt.Fprintf(&b, "%s%s%s %s\x1b[0m\n", indent, colours[sign], sign, text)
		} else {
			fmt.Fprintf(&b, "%s%s %s\n", indent, sign, text)
		}
	}
	for _, r := range resources {
		write(r.Sign, "", r.ID.String())
		for _, line := range r.Lines {
			write(line.Sign, "    ", line.Field+": "+line.Value)
		}
	}
	return b.String()
}

// Markdown formats differences for a comment on a pull request.
func Markdown(resources []Resource) string {
	if len(resources) == 0 {
		return ""
	}
	words := map[Sign]string{Removed: "removed", Added: "added", Changed: "changed"}
	count := map[Sign]int{}
	var b strings.Builder
	for _, r := range resources {
		count[r.Sign]++
		fmt.Fprintf(&b, "\n#### <code>%s</code> %s\n", html.EscapeString(strings.ReplaceAll(r.ID.String(), `"`, "")), words[r.Sign])
		if len(r.Lines) == 0 {
			continue
		}
		// Each line starts with its sign, so no value can close the fence.
		b.WriteString("\n```diff\n")
		for _, line := range r.Lines {
			fmt.Fprintf(&b, "%s %s: %s\n", line.Sign, line.Field, line.Value)
		}
		b.WriteString("```\n")
	}
	return fmt.Sprintf("**%d changed, %d added, %d removed**\n", count[Changed], count[Added], count[Removed]) + b.String()
}
