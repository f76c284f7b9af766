package kust

import (
	"bytes"
	"regexp"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/files"
	"kgen/internal/jsonptr"
)

// kustomize puts no bound on what a JSON patch copies. This file holds the patches in transformer
// configs, which no step applies, to the limits of package jsonptr.
func init() { jsonpatch.AccumulatedCopySizeLimit = jsonptr.MaxCopiedBytes }

var copyOp = regexp.MustCompile(`op\W{1,8}copy`)

// mayCopy reports whether a transformer's config, or the file that it names, may hold a copy operation.
func mayCopy(helpers *resmap.PluginHelpers, config []byte) bool {
	var fields struct{ Path string }
	if bytes.Contains(config, []byte("\npath: ")) && yaml.Unmarshal(config, &fields) == nil && !files.IsURL(fields.Path) {
		config, _ = helpers.Loader().Load(fields.Path) // the transformer reports a missing file
	}
	return copyOp.Match(config)
}

// limitCopies runs transform, and fails if it adds too many values to one resource.
func limitCopies(resources []*resource.Resource, transform func() error) error {
	before := make([]int, len(resources))
	for i, r := range resources {
		before[i] = countNodes(r.YNode())
	}
	if err := transform(); err != nil {
		return err
	}
	for i, r := range resources {
		if countNodes(r.YNode())-before[i] > jsonptr.MaxCopiedValues {
			return jsonptr.ErrTooMuchCopied
		}
	}
	return nil
}

func countNodes(node *yaml.Node) int {
	if node == nil {
		return 0
	}
	count := 1
	for _, child := range node.Content {
		count += countNodes(child)
	}
	return count
}
