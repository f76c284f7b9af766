//go:build e2e && linux

package e2e

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// checkIsolation fails unless the namespaces are new. In a new network namespace even loopback is down.
func checkIsolation() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, device := range interfaces {
		if device.Flags&net.FlagUp != 0 {
			return fmt.Errorf("refusing to start servers outside a new network namespace: %s is up", device.Name)
		}
	}
	if os.Getpid() != 1 {
		return errors.New("refusing to start servers outside a new PID namespace: they could outlive the tests")
	}
	return nil
}

// raiseLoopback does what `ip link set lo up` does, since a machine may lack that program.
func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

func TestRefusesSharedNamespaces(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	for shared, otherNamespace := range map[string]string{"network": "--pid", "PID": "--net"} {
		out, err := exec.Command("unshare", otherNamespace, "--fork", self, "-test.run=^$").CombinedOutput()
		if err == nil || !strings.Contains(string(out), "refusing to start servers outside a new "+shared) {
			t.Errorf("in a shared %s namespace, the tests end with %v and print:\n%s", shared, err, out)
		}
	}
}
