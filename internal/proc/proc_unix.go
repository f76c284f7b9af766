//go:build unix

package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

const tempVariable = "TMPDIR"

// ownGroup asks politely first, so that a container client can stop its container.
func ownGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }

// KillDescendants ends the programs that kustomize's library started (git, Helm, transformer
// plugins), since it offers no way to cancel them. Those that Run started are left to Run.
func KillDescendants() {
	for _, child := range children(os.Getpid()) {
		if group, err := syscall.Getpgid(child); err == nil && group != child {
			killTree(child)
		}
	}
}

func killTree(pid int) {
	_ = syscall.Kill(pid, syscall.SIGSTOP) // so that it starts no more
	for _, child := range children(pid) {
		killTree(child)
	}
	_ = syscall.Kill(pid, syscall.SIGKILL)
}

func children(parent int) (pids []int) {
	var listing []byte
	if runtime.GOOS == "linux" {
		stats, _ := filepath.Glob("/proc/[0-9]*/stat")
		for _, path := range stats {
			stat, _ := os.ReadFile(path)
			afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
			if len(afterName) > 1 && afterName[1] == strconv.Itoa(parent) {
				listing = append(listing, filepath.Base(filepath.Dir(path))+"\n"...)
			}
		}
	} else {
		listing, _ = exec.Command("pgrep", "-P", strconv.Itoa(parent)).Output()
	}
	for field := range strings.FieldsSeq(string(listing)) {
		if pid, err := strconv.Atoi(field); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// ExitCode is a finished program's status as a shell reports it.
func ExitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
