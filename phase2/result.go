package phase2

import (
	"bytes"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/layer"
)

// Result is a finished build.
type Result struct {
	Resources resmap.ResMap
	// Inputs are the plan's, and the programs of its plugins; absolute and sorted.
	Inputs []string
	// Warnings are the plan's, and those of phase two.
	Warnings []error
	// Sensitive is set if the resources include a Secret or anything from a generator plugin or a chart.
	Sensitive bool

	root *layer.Layer
}

// YAML prints the resources as kustomize does. Unlike that of Resources.AsYaml, its error shows no values.
func (r *Result) YAML() ([]byte, error) {
	resources := r.Resources.Resources()
	docs := make([][]byte, len(resources))
	var printers errgroup.Group
	printers.SetLimit(runtime.GOMAXPROCS(0))
	for i, resource := range resources {
		printers.Go(func() (err error) {
			defer diag.Recover(r.root.File.Pos(), &err)
			docs[i], err = resource.AsYAML()
			return err
		})
	}
	if printers.Wait() == nil {
		return bytes.Join(docs, []byte("---\n")), nil
	}
	id := layer.IDOf(&resources[slices.IndexFunc(docs, func(doc []byte) bool { return doc == nil })].RNode)
	for _, doc := range (layer.Entry{Layer: r.root}).Documents() {
		if key, why := badKey(doc.Node.YNode()); key != nil && doc.Node.GetKind() == id.Kind && strings.Contains(id.Name, doc.Node.GetName()) {
			return nil, diag.Errorf(doc.Text.At(key.Line), "%s cannot be printed: the key %q %s", id, key.Value, why).
				WithHint("keys must be unique strings; put a number in quotes")
		}
	}
	return nil, diag.Errorf(r.root.File.Pos(), "%s cannot be printed: it is not valid JSON data", id).
		WithHint("look in what generates or changes it for a duplicate key, .nan, or a replacement that puts text in a number")
}

// badKey finds a key that YAML allows and JSON does not.
func badKey(node *yaml.Node) (key *yaml.Node, why string) {
	seen := map[string]bool{}
	for i, child := range node.Content {
		switch isKey := node.Kind == yaml.MappingNode && i%2 == 0; {
		case isKey && seen[child.Value]:
			return child, "appears twice"
		case isKey && child.ShortTag() != yaml.NodeTagString:
			return child, "is not a string"
		case isKey:
			seen[child.Value] = true
		default:
			if key, why = badKey(child); key != nil {
				return key, why
			}
		}
	}
	return nil, ""
}
