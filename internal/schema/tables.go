package schema

import (
	_ "embed"
	"strings"
	"sync"

	"kgen/internal/schema/internal/table"
)

//go:generate go run ./internal/k8stable -version v0.37.2 -lists kubernetes.txt -scalars scalars.txt

var (
	//go:embed kustomize.txt
	kustomizeText string
	//go:embed kustomize-kinds.txt
	kustomizeKinds string
	//go:embed kubernetes.txt
	kubernetesText string

	kustomizeTypes  = sync.OnceValue(func() *types { return loadTypes(kustomizeText) })
	kubernetesTypes = sync.OnceValue(func() *types { return loadTypes(kubernetesText) })
)

// types is a table with an index of its kinds.
type types struct {
	byName table.Table
	nameOf map[table.Kind]string
}

func loadTypes(text string) *types {
	byName, err := table.Parse(text)
	if err != nil {
		panic(err) // the text is embedded, and the tests load it
	}
	nameOf := map[table.Kind]string{}
	for name, described := range byName {
		for _, kind := range described.Kinds {
			nameOf[kind] = name
		}
	}
	return &types{byName, nameOf}
}

// IsKubernetesKind reports whether kustomize knows a kind as one of Kubernetes' own. It needs no hold.
func IsKubernetesKind(apiVersion, kind string) bool {
	return scopedKinds()[table.Kind{APIVersion: apiVersion, Kind: kind}]
}

var scopedKinds = sync.OnceValue(func() map[table.Kind]bool {
	kinds := map[table.Kind]bool{}
	for line := range strings.Lines(kustomizeKinds) {
		if words := strings.Fields(line); len(words) > 1 && words[0] != "#" {
			kinds[table.Kind{APIVersion: words[0], Kind: words[1]}] = true
		}
	}
	return kinds
})
