package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"kgen/internal/diag"
)

// console owns standard error: problems, the progress line, and what other code prints there.
type console struct {
	stderr   *os.File
	terminal bool

	mu       sync.Mutex
	said     map[string]bool
	progress [2]string   // of targets, and of plugins
	renames  []string    // pairs of a temporary path and what to call it
	child    *os.Process // of kgen exec
	endRelay func()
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

// rename spells a temporary path as something that the user knows.
func (c *console) rename(path, name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.renames = append(c.renames, path, name)
}

func (c *console) write(text string) {
	text = strings.NewReplacer(c.renames...).Replace(text)
	if c.terminal {
		text = clearLine + text + strings.Join(slices.DeleteFunc(slices.Clone(c.progress[:]), func(s string) bool { return s == "" }), ", ")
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
	pluginProgress
)

func (c *console) showProgress(part, done, total int) {
	if !c.terminal {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.progress[part] = ""; done < total {
		c.progress[part] = fmt.Sprintf("%s %d/%d", []string{"building targets", "running generators"}[part], done, total)
	}
	c.write("")
}

// relay takes over os.Stderr, to which kustomize's library and transformer plugins print, so that
// mask sees all of that.
func (c *console) relay(mask func(string) string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	reader, writer, err := os.Pipe()
	if err != nil {
		return
	}
	os.Stderr = writer
	log.SetFlags(0)
	log.SetOutput(writer)
	drained := make(chan struct{})
	c.endRelay = func() {
		_ = writer.Close()
		select {
		case <-drained:
		case <-time.After(time.Second): // a plugin left something running
		}
	}
	go func() {
		defer close(drained)
		for lines := bufio.NewReader(reader); ; {
			line, err := lines.ReadString('\n')
			c.printForeign(line, mask)
			if err != nil {
				return
			}
		}
	}()
}

func (c *console) printForeign(line string, mask func(string) string) {
	// kustomize repeats its deprecations on every visit. kgen prints them itself, once.
	if line == "" || strings.HasPrefix(line, "# Warning: '") && strings.Contains(line, "' is deprecated.") {
		return
	}
	c.printLines(mask(line))
}

func (c *console) close() {
	c.mu.Lock()
	end := c.endRelay
	if c.progress != [2]string{} {
		c.progress = [2]string{}
		c.write("")
	}
	c.mu.Unlock()
	if end != nil {
		end()
	}
}

// forward hands a signal to the command that kgen exec is running, if there is one.
func (c *console) forward(received os.Signal) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A terminal sends Ctrl-C to the command itself, and a second one often means "stop at once".
	if c.child != nil && (received != os.Interrupt || !c.terminal) {
		_ = c.child.Signal(received)
	}
	return c.child != nil
}
