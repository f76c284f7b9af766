package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"

	"kgen/internal/diag"
)

// console owns standard error: problems, the progress line, and what plugins print.
type console struct {
	stderr   *os.File
	terminal bool

	mu       sync.Mutex
	said     map[string]bool
	progress [len(progressLabels)]string
	child    *os.Process // of kgen exec
}

func newConsole() *console {
	return &console{stderr: os.Stderr, terminal: isTerminal(os.Stderr), said: map[string]bool{}}
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

const clearLine = "\r\x1b[K"

// print writes text above the progress line.
func (c *console) print(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.write(text)
}

// printLines is print for text that may lack its last newline.
func (c *console) printLines(text string) { c.print(strings.TrimSuffix(text, "\n") + "\n") }

func (c *console) write(text string) {
	if c.terminal {
		shown := slices.DeleteFunc(slices.Clone(c.progress[:]), func(part string) bool { return part == "" })
		text = clearLine + text + strings.Join(shown, ", ")
	}
	_, _ = c.stderr.WriteString(text)
}

// once prints text unless it has been printed, as a warning about a shared base would be.
func (c *console) once(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.said[text] {
		c.said[text] = true
		c.write(text)
	}
}

func (c *console) printErrors(err error) {
	for _, problem := range diag.Split(err) {
		c.print("kgen: " + problem.Error() + "\n")
	}
}

func (c *console) printWarnings(warnings []error) {
	for _, warning := range diag.Split(warnings...) {
		c.once("kgen: warning: " + warning.Error() + "\n")
	}
}

// The parts of the progress line.
const (
	targetProgress = iota
	fetchProgress
	pluginProgress
)

var progressLabels = [...]string{targetProgress: "building targets", fetchProgress: "fetching", pluginProgress: "running generators"}

func (c *console) showProgress(part, done, total int) {
	if !c.terminal {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.progress[part] = ""
	if done < total {
		c.progress[part] = fmt.Sprintf("%s %d/%d", progressLabels[part], done, total)
	}
	c.write("")
}

// close clears the progress line.
func (c *console) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.progress != [len(progressLabels)]string{} {
		c.progress = [len(progressLabels)]string{}
		c.write("")
	}
}
