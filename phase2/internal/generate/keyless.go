package generate

import (
	"encoding/base64"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/fn/runtime/runtimeutil"
	"sigs.k8s.io/kustomize/kyaml/kio/filters"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	k8syaml "sigs.k8s.io/yaml"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/kust"
	"kgen/internal/resolved"
	"kgen/internal/sops"
	"kgen/internal/value"
)

// generatePlaceholders stands in for a plugin, with what the SOPS files that it names show.
func (b *Batch) generatePlaceholders(g *Generator) error {
	var nodes []*yaml.RNode
	for _, input := range g.Inputs {
		printsFile := g.Kind == "ksops" && input.Field == "files"
		if g.Decrypts && !printsFile {
			continue
		}
		found, err := b.resourcesInFile(g, input, printsFile)
		if err != nil {
			return err
		}
		nodes = append(nodes, found...)
	}
	if g.Decrypts {
		for _, recipe := range secretRecipes(g.Config) {
			secret, err := recipe.placeholder(g.Config)
			if err != nil {
				problem := diag.Split(err)[0]
				b.leaveOut(g, problem.Headline(), problem.Hint)
				continue
			}
			nodes = append(nodes, secret)
		}
	} else if len(nodes) == 0 && !slices.Contains(b.NotRun, g.Config) {
		b.leaveOut(g, "its plugin does not run", "")
	}
	g.FromEnvFiles = true
	return g.accept(nodes)
}

// resourcesInFile reads a SOPS file, or a plain one if the plugin is known to print it.
func (b *Batch) resourcesInFile(g *Generator, input resolved.Input, printsFile bool) ([]*yaml.RNode, error) {
	text, err := input.Writer.LoadYAML(input.Path)
	switch {
	case err != nil && printsFile:
		problem := diag.At(g.Pos, err)
		b.leaveOut(g, problem.Message, problem.Hint)
	case err != nil: // it is a folder, or no YAML
	case sops.HoldsCiphertext(text.Bytes):
		nodes, err := sops.Placeholders(text)
		if !errors.Is(err, sops.ErrOpaque) {
			return nodes, err
		}
		b.leaveOut(g, "in "+text.Start.File+", "+err.Error(), "encrypt only values, with SOPS's encrypted_regex")
	case printsFile:
		return text.Nodes()
	}
	return nil, nil //nolint:nilerr // a file that cannot be read only shows nothing
}

// secretRecipe is how a decryptor builds a Secret from files: an item of KSOPS's secretFrom, or
// the config of a SopsSecretGenerator.
type secretRecipe struct {
	Metadata                 types.ObjectMeta
	Type                     string
	Files, BinaryFiles, Envs []string

	Behavior              string
	DisableNameSuffixHash bool

	encodesAll bool
}

func secretRecipes(c *resolved.Config) []secretRecipe {
	if c.Kind == "ksops" {
		var config struct{ SecretFrom []secretRecipe }
		_ = k8syaml.Unmarshal(value.JSON(c.Value), &config) // the plugin reports a broken config
		return config.SecretFrom
	}
	recipe := secretRecipe{encodesAll: true}
	_ = k8syaml.Unmarshal(value.JSON(c.Value), &recipe)
	annotations := map[string]string{}
	maps.Copy(annotations, recipe.Metadata.Annotations)
	delete(annotations, runtimeutil.FunctionAnnotationKey)
	delete(annotations, filters.LocalConfigAnnotation)
	if !recipe.DisableNameSuffixHash {
		annotations[kust.NeedsHash] = "true"
	}
	if recipe.Behavior != "" {
		annotations[kust.Behavior] = recipe.Behavior
	}
	recipe.Metadata.Annotations = annotations
	return []secretRecipe{recipe}
}

func (r secretRecipe) placeholder(c *resolved.Config) (*yaml.RNode, error) {
	if r.Metadata.Name == "" {
		return nil, diag.Errorf(diag.Pos{}, "a Secret under secretFrom has no name").WithHint("add metadata.name")
	}
	load := func(path string) (files.Text, error) {
		owner, path := c.Owner(files.Root{Dir: c.Dir}.Join(path))
		return owner.LoadDocuments(path)
	}
	plain, encoded := map[string]string{}, map[string]string{}
	add := func(key, text string, encode bool) {
		if encode || r.encodesAll {
			encoded[key] = base64.StdEncoding.EncodeToString([]byte(text))
		} else {
			plain[key] = text
		}
	}
	for _, path := range r.Envs {
		text, err := load(path)
		if err != nil {
			return nil, err
		}
		entries, err := sops.PlaceholderEntries(text)
		if err != nil {
			return nil, err
		}
		for key, entry := range entries {
			add(strings.TrimSpace(strings.TrimPrefix(key, "export ")), entry, false)
		}
	}
	for i, source := range slices.Concat(r.Files, r.BinaryFiles) {
		key, path, keyed := strings.Cut(source, "=")
		if !keyed {
			key, path = filepath.Base(source), source
		}
		text, err := load(path)
		if err != nil {
			return nil, err
		}
		add(key, sops.PlaceholderValue(text), i >= len(r.Files))
	}

	text, err := k8syaml.Marshal(struct {
		types.TypeMeta
		Metadata   types.ObjectMeta  `json:"metadata"`
		Type       string            `json:"type,omitempty"`
		StringData map[string]string `json:"stringData,omitempty"`
		Data       map[string]string `json:"data,omitempty"`
	}{types.TypeMeta{APIVersion: "v1", Kind: "Secret"}, r.Metadata, r.Type, plain, encoded})
	if err != nil {
		return nil, err
	}
	secret, err := yaml.Parse(string(text))
	if err != nil {
		return nil, err
	}
	return secret, secret.PipeE(yaml.SetAnnotation(sops.PlaceholderAnnotation, "true"))
}
