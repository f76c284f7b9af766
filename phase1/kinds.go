package phase1

import (
	"strings"

	"kgen/internal/kust"
	"kgen/internal/layer"
)

// kind is what kgen knows about a kind of config.
type kind struct {
	paths       []string // fields that hold paths
	keyedPaths  []string // fields that hold paths or key=path
	maybePaths  []string // fields that hold a path or something else
	nameIsLabel bool     // configs share a name by habit, so that says nothing about overriding
	decrypts    bool     // it only decrypts SOPS files, so equal runs give equal output
}

var pluginKinds = map[string]kind{
	"ksops": {
		paths:       []string{"files"},
		keyedPaths:  []string{"secretFrom.files", "secretFrom.binaryFiles", "secretFrom.envs"},
		nameIsLabel: true,
		decrypts:    true,
	},
	"SopsSecretGenerator": {paths: []string{"envs"}, keyedPaths: []string{"files"}, decrypts: true},
	"ChartRenderer":       {paths: []string{"valueFiles", "keyring"}, maybePaths: []string{"chart"}}, // khelm
	"PolicyGenerator": {
		paths: []string{
			"policies.manifests.path", "policies.manifests.openapi.path",
			"policies.placement.placementPath", "policies.placement.placementRulePath",
			"policyDefaults.placement.placementPath", "policyDefaults.placement.placementRulePath",
			"policySets.placement.placementPath", "policySets.placement.placementRulePath",
			"policySetDefaults.placement.placementPath", "policySetDefaults.placement.placementRulePath",
		},
		nameIsLabel: true,
	},
	"PolicyGenTemplate": {nameIsLabel: true},
}

var builtinKinds = map[string]kind{
	kust.ConfigMapGenerator:          {paths: []string{"envs"}, keyedPaths: []string{"files"}},
	kust.SecretGenerator:             {paths: []string{"envs"}, keyedPaths: []string{"files"}},
	kust.HelmGenerator:               {paths: []string{"valuesFile", "additionalValuesFiles"}, maybePaths: []string{"chartHome"}},
	"PatchTransformer":               {paths: []string{"path"}},
	"PatchJson6902Transformer":       {paths: []string{"path"}},
	"PatchStrategicMergeTransformer": {maybePaths: []string{"paths"}},
	"ReplacementTransformer":         {paths: []string{"replacements.path"}},
	"ValueAddTransformer":            {paths: []string{"targetFilePath"}},
}

func knownKind(id layer.ID) (kind, bool) {
	if id.Builtin() {
		return builtinKinds[id.Kind], true
	}
	known, ok := pluginKinds[id.Kind]
	return known, ok
}

// isKubernetesKind asks the schema only about groups that could be Kubernetes' own.
func isKubernetesKind(id layer.ID) bool {
	group := id.Gvk().Group
	return !id.Builtin() && (!strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io")) &&
		kust.IsKubernetesKind(id.APIVersion, id.Kind)
}
