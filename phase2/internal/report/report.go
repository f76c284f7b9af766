// Package report collects what the stages of one build have to say.
package report

import (
	"errors"

	"kgen/internal/trace"

	"kgen/internal/diag"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/secret"
)

// Log is one build's problems and warnings. It is for one goroutine.
type Log struct {
	Secrets  *secret.Set
	Warnings []error
	// Incomplete marks the visits that may lack resources, because something did not run.
	Incomplete map[*resolved.Visit]bool
	// CopiedSecret is set if a resource of any kind may hold a secret.
	CopiedSecret bool

	// Departures are the places at which the build has done what kustomize would not.
	Departures []trace.Departure

	problems []error
}

// NewLog returns an empty Log.
func NewLog(secrets *secret.Set) *Log {
	return &Log{Secrets: secrets, Incomplete: map[*resolved.Visit]bool{}}
}

// Problem records an error of a visit, if there is one. A build goes on, so that it can report them all.
func (l *Log) Problem(v *resolved.Visit, err error) {
	if err != nil {
		l.problems = append(l.problems, v.LocateAll(err)...)
	}
}

// Err joins the problems so far.
func (l *Log) Err() error { return errors.Join(l.problems...) }

// Warn records a likely mistake.
func (l *Log) Warn(warning *diag.Error) { l.Warnings = append(l.Warnings, warning) }

// Depart records that the build does something with which kustomize would fail.
func (l *Log) Depart(pos diag.Pos, what string) {
	l.Departures = append(l.Departures, trace.Departure{Pos: pos, What: what})
}

// DepartSilently records that the build does something that kustomize would do otherwise.
func (l *Log) DepartSilently(pos diag.Pos, what string) {
	l.Departures = append(l.Departures, trace.Departure{Pos: pos, What: what, IsSilent: true})
}

// MarkIncomplete notes that v, and so each layer above it, may lack resources.
func (l *Log) MarkIncomplete(v *resolved.Visit) {
	for ; v != nil && !l.Incomplete[v]; v = v.Parent {
		l.Incomplete[v] = true
	}
}

// Missed records that a change found no resource. Where that may have been left out, it is a warning.
func (l *Log) Missed(v *resolved.Visit, problem *diag.Error) {
	for below := range v.Includer().All() {
		for _, c := range below.Deleted {
			if c.Role == layer.Generator {
				problem = problem.WithNote("%s: deletes %s, which may have made it", c.Overrides[len(c.Overrides)-1], c.ID)
			}
		}
	}
	if l.Incomplete[v.Includer()] {
		l.Warn(problem.WithHint("it may be for a resource that this build leaves out").Because(resolved.ErrMayBeLeftOut))
	} else {
		l.Problem(v, problem)
	}
}

// Scrub returns the text of an error of kustomize's, which may print whole resources, made safe to show.
func (l *Log) Scrub(err error) string { return l.Secrets.Mask(secret.WithoutDumps(err.Error())) }

// Mark returns a function that takes back all that is recorded from now on.
func (l *Log) Mark() (undo func()) {
	warnings, problems := len(l.Warnings), len(l.problems)
	return func() { l.Warnings, l.problems = l.Warnings[:warnings], l.problems[:problems] }
}
