package layer

import (
	"encoding/json"
	"fmt"

	"kgen/internal/diag"
	"kgen/internal/jsonptr"
)

// Assignment is a --set: a last patch of the top layer.
type Assignment struct {
	jsonptr.Field
	Value json.RawMessage
}

// ParseAssignments reads texts of the form KIND[/NAME]:POINTER=VALUE.
func ParseAssignments(texts []string) (assignments []Assignment, err error) {
	for _, text := range texts {
		field, value, err := jsonptr.ParseAssignment(text)
		if err != nil {
			return nil, fmt.Errorf("invalid --set: %w", err)
		}
		assignments = append(assignments, Assignment{field, value})
	}
	return assignments, nil
}

// Pos names the flag as a value's origin. It leaves the value out, which may be secret.
func (a Assignment) Pos() diag.Pos { return diag.Pos{File: fmt.Sprint("--set ", a.Field)} }

// FitsNothing words the error for an assignment that found none of some things that are there.
func (a Assignment) FitsNothing(present []ID) *diag.Error {
	return diag.Errorf(a.Pos(), "this fits no config and no resource").WithHint("%s", Nearest(a.Kind, a.Name, present))
}

// Failed words the error for an assignment that cannot be made in a config or a resource.
func (a Assignment) Failed(subject ID, err error) *diag.Error {
	problem := diag.At(a.Pos(), err)
	problem.Message = fmt.Sprintf("cannot set this in %s: %s", subject, problem.Message)
	if problem.Hint == "" {
		problem.Hint = "correct the pointer"
	}
	return problem
}
