package trace

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/files"
	"kgen/internal/jsonptr"
)

var payloadFields = []string{"data", "stringData", "binaryData"}

// isPayload reports whether a field of a Secret holds its values.
func isPayload(at jsonptr.Pointer) bool {
	return len(at) > 0 && (slices.Contains(payloadFields, at[0]) || at[len(at)-1] == "kubectl.kubernetes.io/last-applied-configuration")
}

// spot is where a scalar is written. The expansion of a YAML alias keeps its anchor's.
type spot struct{ line, column int }

func spotOf(node *yaml.Node) spot { return spot{node.Line, node.Column} }

// payloadSpots returns where the values of a Secret are written, if it was parsed from a text.
func payloadSpots(secret *yaml.RNode) map[spot]bool {
	spots := map[spot]bool{}
	for _, field := range payloadFields {
		entries, _ := files.Child(secret.YNode(), field)
		for i := 1; entries != nil && i < len(entries.Content); i += 2 {
			spots[spotOf(entries.Content[i])] = entries.Content[i].Line > 0
		}
	}
	return spots
}
