//go:build !unix

package output

import (
	"errors"
	"os"
)

func isRunning(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return errors.Is(err, os.ErrPermission)
	}
	_ = process.Release()
	return true
}

func descriptorOf(string) (int, bool) { return 0, false }

func writeDescriptor(int, []byte) error { return errors.ErrUnsupported }
