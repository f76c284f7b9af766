//go:build e2e && linux

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	loopback     = "127.0.0.1"
	patience     = 2 * time.Minute
	pollInterval = 200 * time.Millisecond
	logTailLines = 20
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A shell says where programs run, and with which variables and input.
type shell struct {
	dir   string
	env   []string
	stdin string
}

func (s shell) in(dir string) shell {
	s.dir = dir
	return s
}

func (s shell) with(variables ...string) shell {
	s.env = slices.Concat(s.env, variables)
	return s
}

func (s shell) reading(stdin string) shell {
	s.stdin = stdin
	return s
}

func (s shell) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = s.dir
	cmd.Env = append(cmd.Environ(), s.env...)
	cmd.Stdin = strings.NewReader(s.stdin)
	return cmd
}

// try returns a program's output. If it fails, the error holds its messages.
func (s shell) try(program string, args ...string) (string, error) {
	var messages strings.Builder
	cmd := s.command(program, args...)
	cmd.Stderr = &messages
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, &messages)
	}
	return string(out), nil
}

func (s shell) run(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := s.try(program, args...)
	must(t, err)
	return out
}

// serve starts a server, and waits until it listens at address: a port of loopback, or a socket's path.
// The server ends with the test. If that fails, it shows the end of the server's log.
func (s shell) serve(t *testing.T, address, program string, args ...string) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	server := s.command(program, args...)
	server.Stdout = log
	server.Stderr = log
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that its children can be killed with it
	must(t, server.Start())
	ended := make(chan struct{})
	go func() {
		_ = server.Wait()
		close(ended)
	}()
	t.Cleanup(func() {
		_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL)
		<-ended
		_ = log.Close()
		if t.Failed() {
			t.Logf("the log of %s ends in:\n%s", program, tail(t, log.Name()))
		}
	})
	eventually(t, func() error {
		select {
		case <-ended:
			t.Fatalf("%s has ended: %v", program, server.ProcessState)
		default:
		}
		return connect(address)
	})
}

func connect(address string) error {
	network := "tcp"
	if filepath.IsAbs(address) {
		network = "unix"
	}
	connection, err := net.Dial(network, address)
	if err != nil {
		return err
	}
	return connection.Close()
}

// lastPort starts below the ports that the kernel gives to clients. Nothing else listens in this namespace.
var lastPort = 20000

// newAddress is not for parallel tests.
func newAddress() (address, port string) {
	lastPort++
	port = strconv.Itoa(lastPort)
	return net.JoinHostPort(loopback, port), port
}

// eventually waits until check passes.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting: %v", err)
		}
		time.Sleep(pollInterval)
	}
}
