package main

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"

	"kgen/cmd/kgen/internal/diff"
	"kgen/internal/jsonptr"
	"kgen/internal/layer"
	"kgen/internal/secret"
	"kgen/internal/sops"
)

// markSecrets adds each build's resources to its side, wraps every secret value there and in the
// side's configs, and returns the test for a secret key. It judges by a value's text.
func (s *session) markSecrets(builds [2]*built, sides *[2]diff.Build) (secretKey func(string) bool, err error) {
	var resources [2][]*resource.Resource
	var inSecrets secret.Set // a replacement may have copied one anywhere
	for i, b := range builds {
		if b != nil {
			resources[i] = b.Resources.Resources()
		}
		for _, r := range resources[i] {
			inSecrets.AddResource(&r.RNode)
		}
	}
	known := map[string]bool{}
	reveals := func(text string) bool {
		if _, judged := known[text]; !judged {
			known[text] = s.builder.Reveals(text) || inSecrets.Reveals(text) || sops.HoldsCiphertext([]byte(text))
		}
		return known[text]
	}

	for i := range sides {
		for _, r := range resources[i] {
			data, err := r.MarshalJSON()
			if err != nil {
				return nil, fmt.Errorf("%s cannot be compared: it is not valid JSON data", layer.IDOf(&r.RNode))
			}
			decoded, _ := jsonptr.Decode(data)
			content, _ := decoded.(map[string]any)
			if r.GetKind() == "Secret" {
				markSecretData(content)
			}
			sides[i].Resources = append(sides[i].Resources, diff.Resource{Content: content, Names: []string{r.GetName()}})
		}
		for _, r := range slices.Concat(sides[i].Resources, sides[i].Configs) {
			for field, value := range r.Content {
				if field != "apiVersion" && field != "kind" {
					r.Content[field] = diff.MarkSecrets(value, func(scalar any) bool { return reveals(fmt.Sprint(scalar)) })
				}
			}
		}
	}
	// A short key, such as password, would mostly match by coincidence.
	const shortestSecretKey = 16
	return func(key string) bool { return len(key) >= shortestSecretKey && reveals(key) }, nil
}

func markSecretData(content map[string]any) {
	all := func(any) bool { return true }
	for _, field := range []string{"data", "stringData"} {
		if value, present := content[field]; present {
			content[field] = diff.MarkSecrets(value, all)
		}
	}
	metadata, _ := content["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	for name, value := range annotations {
		if strings.Contains(name, "last-applied-configuration") {
			annotations[name] = diff.MarkSecrets(value, all)
		}
	}
}
