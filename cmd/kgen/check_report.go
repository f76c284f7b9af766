package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"kgen/cmd/kgen/internal/output"
	"kgen/cmd/kgen/internal/rules"
	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/resolved"
)

// problem is an item of check --format json. Fields may be added to it, but none is removed.
type problem struct {
	Severity string `json:"severity"` // "error" or "warning"
	Rule     string `json:"rule,omitempty"`
	diag.Pos
	Message string   `json:"message"`
	Notes   []string `json:"notes,omitempty"`
	Hint    string   `json:"hint,omitempty"`
	Targets []string `json:"targets"`

	source *diag.Error
}

const (
	severityError   = "error"
	severityWarning = "warning"
)

// problemsOf returns the warnings and then the errors, each once however many targets share it.
func (c *console) problemsOf(targets []string, errs []error, warnings [][]error) []*problem {
	problems, known := []*problem{}, map[string]*problem{}
	add := func(severity, target string, found *diag.Error) {
		key := severity + found.Headline()
		if known[key] == nil {
			known[key] = &problem{Severity: severity, Rule: rules.Of(found), Pos: found.Pos, Message: found.Message, Notes: found.Notes, Hint: found.Hint, source: found}
			problems = append(problems, known[key])
		}
		known[key].Targets = append(known[key].Targets, filepath.ToSlash(target))
	}
	for i, target := range targets {
		for _, warning := range c.hide(warnings[i]...) {
			add(severityWarning, target, warning)
		}
	}
	for i, target := range targets {
		for _, err := range c.hide(errs[i]) {
			add(severityError, target, diag.At(diag.Pos{File: target}, err))
		}
	}
	return problems
}

func (s *session) report(format string, problems []*problem) error {
	if format == "json" {
		return s.console.printJSON(map[string]any{"problems": problems})
	}
	for _, p := range withOneLineForLeftOut(problems) {
		switch {
		case format == "github":
			_, _ = fmt.Fprintln(s.console, githubAnnotation(p.Severity, p.source))
		case p.Severity == severityWarning:
			s.console.printWarnings([]error{p.source})
		default:
			_, _ = fmt.Fprintln(s.console, p.source)
		}
		s.console.printStack(p.source)
	}
	return nil
}

// withOneLineForLeftOut sums up what did not run or was not fetched, which is no fault of a tree.
func withOneLineForLeftOut(problems []*problem) (shown []*problem) {
	var leftOut []*diag.Error
	for _, p := range problems {
		if !resolved.IsFault(p.source) {
			leftOut = append(leftOut, p.source)
		} else {
			shown = append(shown, p)
		}
	}
	if len(leftOut) == 0 {
		return shown
	}
	line := diag.Errorf(leftOut[0].Pos, "%s", leftOut[0].Message)
	if len(leftOut) > 1 {
		line.Message += fmt.Sprintf(" (and %d more; --format json lists them)", len(leftOut)-1)
	}
	return append([]*problem{{Severity: severityWarning, source: line}}, shown...)
}

var (
	githubMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

func githubAnnotation(level string, found *diag.Error) string {
	file := found.Pos.File
	// GitHub counts from the top of the repository, wherever the step runs.
	if top := os.Getenv("GITHUB_WORKSPACE"); top != "" && files.Within(output.Resolve(file), output.Resolve(top)) {
		file, _ = filepath.Rel(output.Resolve(top), output.Resolve(file))
	}
	return fmt.Sprintf("::%s file=%s,line=%d::%s", level, githubProperty.Replace(filepath.ToSlash(file)),
		max(found.Pos.Line, 1), githubMessage.Replace(found.Message+found.Detail()))
}
