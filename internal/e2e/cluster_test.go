//go:build e2e && linux

package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// startCluster starts etcd and an API server, and returns a shell whose kubectl talks to them.
// There is no kubelet, so objects are stored and no pod runs.
func startCluster(t *testing.T) shell {
	dir := t.TempDir()
	etcdURL := startEtcd(t)
	address, port := newAddress()
	token := rand.Text()
	signingKey := writeFile(t, dir, "signing.key", newSigningKey(t))
	shell{}.serve(t, address, "kube-apiserver",
		"--etcd-servers", etcdURL,
		"--bind-address", loopback,
		"--advertise-address", loopback,
		"--secure-port", port,
		"--endpoint-reconciler-type", "none",
		"--service-cluster-ip-range", "10.0.0.0/24",
		"--cert-dir", dir,
		"--token-auth-file", writeFile(t, dir, "tokens.csv", token+",admin,1,system:masters\n"),
		"--service-account-key-file", signingKey,
		"--service-account-signing-key-file", signingKey,
		"--service-account-issuer", "https://"+address,
		"--disable-admission-plugins", "ServiceAccount", // no controller makes the default account
	)
	kubeconfig := strings.NewReplacer(
		"$ADDRESS", address,
		"$CERTIFICATE", filepath.Join(dir, "apiserver.crt"),
		"$TOKEN", token,
	).Replace(readFile(t, "testdata", "kubeconfig.yaml"))
	cluster := shell{}.with("KUBECONFIG=" + writeFile(t, dir, "kubeconfig", kubeconfig))
	eventually(t, func() error {
		_, err := cluster.try("kubectl", "get", "--raw", "/readyz")
		return err
	})
	eventually(t, func() error {
		_, err := cluster.try("kubectl", "get", "namespace", "default")
		return err
	})
	return cluster
}

func startEtcd(t *testing.T) (url string) {
	clients, _ := newAddress()
	peers, _ := newAddress()
	shell{}.serve(t, clients, "etcd",
		"--data-dir", filepath.Join(t.TempDir(), "data"),
		"--listen-client-urls", "http://"+clients,
		"--advertise-client-urls", "http://"+clients,
		"--listen-peer-urls", "http://"+peers,
		"--initial-advertise-peer-urls", "http://"+peers,
		"--initial-cluster", "default=http://"+peers,
	)
	return "http://" + clients
}

func newSigningKey(t *testing.T) string {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
}

// defineKind adds a custom resource that takes any fields.
func defineKind(t *testing.T, cluster shell, group, version, kind string) {
	definition := strings.NewReplacer(
		"$GROUP", group,
		"$VERSION", version,
		"$KIND", kind,
		"$PLURAL", strings.ToLower(kind)+"s",
	).Replace(readFile(t, "testdata", "definition.yaml"))
	cluster.reading(definition).run(t, "kubectl", "create", "-f", "-")
	eventually(t, func() error {
		_, err := cluster.try("kubectl", "get", fmt.Sprintf("%s.%s.%s", kind, version, group))
		return err
	})
}

// A field is a JSONPath into a stored object, such as secret/login.
type field struct{ namespace, object, path string }

func (f field) read(cluster shell) (string, error) {
	return cluster.try("kubectl", "get", "--namespace", f.namespace, f.object, "-o", "jsonpath={"+f.path+"}")
}

func (f field) check(cluster shell, want string) error {
	got, err := f.read(cluster)
	if err == nil && got != want {
		return fmt.Errorf("%s in %s has %s = %q, want %q", f.object, f.namespace, f.path, got, want)
	}
	return err
}

// expect fails the test unless the field has this value now.
func (f field) expect(t *testing.T, cluster shell, want string) {
	t.Helper()
	if err := f.check(cluster, want); err != nil {
		t.Error(err)
	}
}

// encoded is text as a Secret stores it.
func encoded(text string) string {
	return base64.StdEncoding.EncodeToString([]byte(text))
}
