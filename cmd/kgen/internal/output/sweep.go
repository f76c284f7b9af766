package output

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"time"
)

// abandoned is the age at which what a run staged can only be a killed run's.
const abandoned = 10 * time.Minute

// stagingPattern matches .kgen-MACHINE-PID-RANDOM, and the .kgen-RANDOM of earlier releases.
var stagingPattern = regexp.MustCompile(`^\.kgen-(?:([0-9a-f]{8})-(\d+)-)?[A-Z2-7]{26}$`)

// machine stands for the host or container in which this process's id has its meaning.
var machine = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	container, _ := os.Readlink("/proc/self/ns/pid")
	sum := sha256.Sum256([]byte(host + container))
	return fmt.Sprintf("%x", sum[:4])
})

func stagingName(dir string) string {
	return filepath.Join(dir, fmt.Sprintf(".kgen-%s-%d-%s", machine(), os.Getpid(), rand.Text()))
}

// sweep removes the files that killed runs staged in dir.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type().IsRegular() && isLeftOver(entry) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func isLeftOver(entry os.DirEntry) bool {
	match := stagingPattern.FindStringSubmatch(entry.Name())
	if match == nil {
		return false
	}
	if pid, err := strconv.Atoi(match[2]); err == nil && match[1] == machine() {
		return !isRunning(pid)
	}
	info, err := entry.Info()
	return err == nil && time.Since(info.ModTime()) > abandoned
}
