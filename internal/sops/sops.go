// Package sops reads what can be known of a SOPS file without its key.
package sops

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/secret"
)

const (
	ciphertextPrefix = "ENC[AES256_GCM,"
	// PlaceholderAnnotation marks a resource whose values are not the real ones.
	PlaceholderAnnotation = "kgen/placeholder"
)

// ErrOpaque means that a file does not show which resource it holds, or what to do with it.
var ErrOpaque = errors.New("its kind, name or kustomize annotations are encrypted, or it holds no resource")

// HoldsCiphertext reports whether text has a value that SOPS encrypted.
func HoldsCiphertext(text []byte) bool { return bytes.Contains(text, []byte(ciphertextPrefix)) }

// Plaintexts returns the values that a file shows openly.
func Plaintexts(text files.Text) []string {
	var values []string
	decoder := yaml.NewDecoder(bytes.NewReader(text.Bytes))
	for {
		var doc yaml.Node
		if decoder.Decode(&doc) != nil {
			return values
		}
		secret.EachValue(&doc, func(value string) { values = append(values, value) })
	}
}

// Placeholders returns a file's resources with a placeholder for each encrypted value. A
// placeholder depends only on the ciphertext, so it changes when the value does and reveals nothing.
func Placeholders(text files.Text) ([]*yaml.RNode, error) {
	docs, err := text.Documents()
	if err != nil && strings.HasPrefix(diag.At(text.Start, err).Message, files.InvalidYAML) && slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(text.Start.File)) {
		return nil, err
	}
	if err != nil {
		return nil, ErrOpaque
	}
	var resources []*yaml.RNode
	for _, doc := range docs {
		node := doc.Node
		if hidesIdentity(node) {
			return nil, ErrOpaque
		}
		if err := node.PipeE(yaml.Clear("sops")); err != nil {
			return nil, err
		}
		for i := 0; i < len(node.Content()); i += 2 {
			field := node.Content()[i].Value
			replace(node.Content()[i+1], field == "binaryData" || field == "data" && node.GetKind() == "Secret")
		}
		if err := node.PipeE(yaml.SetAnnotation(PlaceholderAnnotation, "true")); err != nil {
			return nil, err
		}
		resources = append(resources, node)
	}
	return resources, nil
}

func hidesIdentity(node *yaml.RNode) bool {
	needed := []string{node.GetApiVersion(), node.GetKind(), node.GetName(), node.GetNamespace()}
	for name, value := range node.GetAnnotations() {
		if strings.HasPrefix(name, "kustomize.config.k8s.io/") || name == "config.kubernetes.io/local-config" {
			needed = append(needed, value)
		}
	}
	return slices.ContainsFunc(needed, func(value string) bool { return strings.HasPrefix(value, ciphertextPrefix) })
}

// replace makes even numbers and booleans strings, which cannot pass for real values.
func replace(node *yaml.Node, encode bool) {
	for _, child := range node.Content {
		replace(child, encode)
	}
	if !strings.HasPrefix(node.Value, ciphertextPrefix) {
		return
	}
	sum := sha256.Sum256([]byte(node.Value))
	value := fmt.Sprintf("placeholder-%x", sum[:6])
	if encode {
		value = base64.StdEncoding.EncodeToString([]byte(value))
	}
	*node = *yaml.NewStringRNode(value).YNode()
}
