package diff

import (
	"fmt"
	"html"
	"regexp"
	"strings"
)

// markdownLimit stays below the 1 MiB above which GitHub drops a step's summary, with room for the
// step to add to it.
const markdownLimit = 1_000_000

// Markdown formats targets for a pull request.
func Markdown(targets []Target) string { return markdown(targets, markdownLimit) }

func markdown(targets []Target, limit int) string {
	var parts []part
	if len(targets) > 1 {
		parts = append(parts, table(targets))
	}
	for _, target := range targets {
		parts = append(parts, targetPart(target))
	}
	var b strings.Builder
	group("", parts, "", cutParagraph("targets")).write(&b, limit)
	return strings.TrimPrefix(b.String(), "\n")
}

func table(targets []Target) part {
	var rows []part
	for _, t := range targets {
		count := t.count()
		rows = append(rows, leaf(fmt.Sprintf("| %s | %s | %d | %d | %d |\n", code(t.Name), t.Status, count[Changed], count[Added], count[Removed])))
	}
	return group("| Target | Status | Changed | Added | Removed |\n|---|---|---|---|---|\n", rows, "", cutParagraph("rows"))
}

func (t Target) count() map[Sign]int {
	count := map[Sign]int{}
	for _, d := range t.Differences {
		count[d.Sign]++
	}
	return count
}

var signWords = map[Sign]string{Removed: "removed", Added: "added", Changed: "changed"}

func targetPart(t Target) part {
	var head string
	var parts []part
	if t.Name != "" {
		head = fmt.Sprintf("\n### %s %s\n", code(t.Name), t.Status)
	}
	if t.Note != "" {
		parts = append(parts, fenced("", t.noteLines()))
	}
	if count := t.count(); len(count) > 0 {
		head += fmt.Sprintf("\n**%d changed, %d added, %d removed**\n", count[Changed], count[Added], count[Removed])
	}
	for _, d := range t.Differences {
		var lines []string
		for _, line := range d.Lines {
			lines = append(lines, line.String()+"\n")
		}
		parts = append(parts, fenced(fmt.Sprintf("\n#### %s%s %s\n", code(d.Kind+" "+d.Name), d.remark(), signWords[d.Sign]), lines))
	}
	return group(head, parts, "", cutParagraph("resources"))
}

// fenced puts lines below a heading. Each starts with a sign, so none can close the fence.
func fenced(heading string, lines []string) part {
	if len(lines) == 0 {
		return leaf(heading)
	}
	parts := make([]part, len(lines))
	for i, line := range lines {
		parts[i] = leaf(line)
	}
	return group(heading+"\n```diff\n", parts, "```\n", "! %d more lines are cut to fit the limit of 1 MiB\n")
}

func cutParagraph(what string) string {
	return "\n*%d more " + what + " are cut to fit the limit of 1 MiB; `--format text` shows all.*\n"
}

// markup is what Markdown would act on, even between HTML tags and in a table.
var markup = regexp.MustCompile("[\\\\`*\\[\\]|~$@]|\\b_+|_+\\b")

// code shows a name as it is.
func code(name string) string {
	escaped := markup.ReplaceAllStringFunc(html.EscapeString(printable(name)), func(characters string) string {
		return strings.Repeat(fmt.Sprintf("&#%d;", characters[0]), len(characters))
	})
	return "<code>" + escaped + "</code>"
}
