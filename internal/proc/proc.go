// Package proc starts other programs so that none outlives the command, and none leaves files behind.
package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

const (
	maxStdout = 256 << 20
	maxStderr = 64 << 10
	// grace is how long a program may take to end after it is asked to.
	grace = time.Second
)

// Command is a program to run, without a shell.
type Command struct {
	Path string
	Args []string
	Env  []string // added to the inherited environment
	Dir  string
}

// Run runs the command in a process group of its own. When ctx ends, so does the whole group.
func (c Command) Run(ctx context.Context, stdin io.Reader) (stdout, stderr []byte, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out := &capped{limit: maxStdout, full: func() {
		stop(fmt.Errorf("its output exceeds the limit of %d MiB", maxStdout>>20))
	}}
	errOut := &capped{limit: maxStderr, full: func() {}}

	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = reader.Close() }()
	printed := make(chan struct{})
	go func() {
		defer close(printed)
		_, _ = io.Copy(out, reader) // fails only when the reader is closed below
	}()

	cmd := exec.CommandContext(ctx, c.Path, c.Args...)
	cmd.Dir, cmd.Env = c.Dir, append(Environ(), c.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, writer, errOut
	cmd.WaitDelay = grace
	ownGroup(cmd)
	err = cmd.Start()
	_ = writer.Close()
	if err != nil {
		return nil, nil, err
	}
	if err = cmd.Wait(); errors.Is(err, exec.ErrWaitDelay) {
		err = nil // an agent that it started holds its standard error
	}
	if err == nil { // what it started may still be printing
		select {
		case <-printed:
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		killGroup(cmd.Process)
		defer time.AfterFunc(grace, func() { _ = reader.Close() }).Stop()
		<-printed
	}
	if out.limit == 0 && err != nil {
		return nil, errOut.bytes(), err
	}
	return out.bytes(), errOut.bytes(), err
}

// capped keeps what is written to it up to a limit. It keeps pieces, because growing one buffer
// would take several times the limit.
type capped struct {
	pieces [][]byte
	limit  int
	full   func()
}

func (c *capped) Write(p []byte) (int, error) {
	if len(p) > c.limit {
		c.full()
	}
	if kept := min(len(p), c.limit); kept > 0 {
		c.pieces, c.limit = append(c.pieces, bytes.Clone(p[:kept])), c.limit-kept
	}
	return len(p), nil
}

func (c *capped) bytes() []byte { return bytes.Join(c.pieces, nil) }

// inherited is the environment from before Confine.
var inherited []string

// Environ is the environment for the user's own programs.
func Environ() []string {
	if inherited == nil {
		return os.Environ()
	}
	return append([]string{}, inherited...)
}

// Confine gives this process a temporary directory of its own. The returned function removes it,
// with all that kustomize's library, git and Helm put there and would leave on failure. Only a
// main package may call it, before it starts any goroutine.
func Confine() (cleanUp func()) {
	dir, err := os.MkdirTemp("", "kgen-")
	if err != nil {
		return func() {} // a build that needs a temporary file will say so
	}
	inherited = os.Environ()
	_ = os.Setenv(tempVariable, dir)
	return func() { _ = os.RemoveAll(dir) }
}
