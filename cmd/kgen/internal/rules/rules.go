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
	{needsKgen, usesOfKgen},
	{unreadFile, func(*build) []*diag.Error { return nil }}, // UnreadFile applies it, since it is about no build
}

// advice are the rules that are off until they are enabled, since a sound tree may break them.
var advice = []rule{needsKgen, unreadFile}

// Switches are the names of the rules that were switched off and on. Off wins.
type Switches struct{ Ignored, Enabled []string }

func (s Switches) isOn(r rule) bool {
	isWanted := !slices.Contains(advice, r) || slices.Contains(s.Enabled, string(r))
	return isWanted && !slices.Contains(s.Ignored, string(r))
}

// Advice lists the rules that are off until they are enabled.
func Advice() (names []string) {
	for _, r := range advice {
		names = append(names, string(r))
	}
	return names
}

// rule is the cause of its findings.
type rule string

func (r rule) Error() string { return string(r) }

func (r rule) found(finding *diag.Error) *diag.Error {
	finding.Message += " [" + string(r) + "]"
	return finding.Because(r)
}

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

// Check returns the findings of the rules that are on.
func Check(traced *trace.Build, switches Switches) (findings []error) {
	b := newBuild(traced)
	if traced.Root.Layer.Deployment.ByFlux {
		switches.Enabled = append(slices.Clone(switches.Enabled), string(needsKgen))
	}
	for _, r := range all {
		if !switches.isOn(r.name) {
			continue
		}
		for _, finding := range r.find(b) {
			findings = append(findings, r.name.found(finding))
		}
	}
	return findings
}

// Of returns the name of the rule that found a problem, or "".
func Of(problem error) string {
	name, _ := errors.AsType[rule](problem)
	return string(name)
}
