//go:build !unix

package proc

import (
	"os"
	"os/exec"
)

const tempVariable = "TMP"

// Without process groups, only the program itself is ended.
func ownGroup(*exec.Cmd)    {}
func killGroup(*os.Process) {}

// KillDescendants does nothing here: the console passes Ctrl-C to every program.
func KillDescendants() {}

// ExitCode is a finished program's status.
func ExitCode(state *os.ProcessState) int { return state.ExitCode() }
