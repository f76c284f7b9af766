// Package rules finds what builds, but would break in the cluster. Each rule reads the trace of a
// keyless build, and stays quiet where that cannot show enough: a false alarm gets a hook removed.
package rules

import (
	"errors"
	"slices"

	"kgen/internal/diag"
	"kgen/internal/trace"
)

// all has a line for each rule, whose code is in the file of its name.
var all = []struct {
	name rule
	find func(*build) []*diag.Error
}{
	{"stale-reference", staleReferences},
	{"crossed-reference", crossedReferences},
	{"stale-copy", staleCopies},
	{"missing-key", missingKeys},
	{"dropped-by-override", droppedByOverride},
	{"lost-fields", lostFields},
	{"ciphertext", ciphertexts},
	{"chart-namespace", chartNamespaces},
	{"stale-checksum", staleChecksums},
	{"unused-patch", unusedPatches},
}

// rule is the cause of its findings.
type rule string

func (r rule) Error() string { return string(r) }

// Names lists the rules.
func Names() (names []string) {
	for _, r := range all {
		names = append(names, string(r.name))
	}
	return names
}

// CheckName refuses the name of a rule that does not exist.
func CheckName(name string) error {
	if slices.Contains(Names(), name) {
		return nil
	}
	return diag.Errorf(diag.Pos{}, "unknown rule %q", name).WithHint("%s", diag.Choose(name, Names()))
}

// Check returns the findings of all but the ignored rules.
func Check(traced *trace.Build, ignored []string) (findings []error) {
	b := newBuild(traced)
	for _, r := range all {
		if slices.Contains(ignored, string(r.name)) {
			continue
		}
		for _, finding := range r.find(b) {
			finding.Message += " [" + string(r.name) + "]"
			findings = append(findings, finding.Because(r.name))
		}
	}
	return findings
}

// Of returns the name of the rule that found a problem, or "".
func Of(problem error) string {
	name, _ := errors.AsType[rule](problem)
	return string(name)
}
