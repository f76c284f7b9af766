package phase2

import (
	"errors"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/resolved"
	"kgen/internal/sops"
	"kgen/internal/source"
)

// skip notes that a keyless build lacks some of a generator's output.
func (b *build) skip(g *generator, reason, hint string) {
	b.partial[g.visit] = true
	b.warn(diag.Errorf(g.pos, "a keyless build leaves out what %s generates: %s", g.ID, reason).WithHint("%s", hint))
}

// generatePlaceholders stands in for a plugin, with the resources of the SOPS files that it names.
func (b *build) generatePlaceholders(g *generator, c *resolved.Config) error {
	var nodes []*yaml.RNode
	warned := len(b.warnings)
	for _, input := range c.Inputs {
		printsFile := c.Kind == "ksops" && input.Field == "files"
		if c.Decrypts && !printsFile {
			b.skip(g, "it builds a Secret from the content of "+input.Writer.Name(input.Path), "")
			continue
		}
		text, err := input.Writer.LoadYAML(input.Path)
		if err != nil {
			if problem := diag.At(g.pos, err); printsFile {
				b.skip(g, problem.Message, problem.Hint)
			}
			continue
		}
		found, err := resourcesOf(text, printsFile)
		if errors.Is(err, sops.ErrOpaque) {
			b.skip(g, "in "+text.Start.File+", "+err.Error(), "encrypt only values, with SOPS's encrypted_regex")
		} else if err != nil {
			return err
		}
		nodes = append(nodes, found...)
	}
	if len(nodes) == 0 && len(b.warnings) == warned && !c.Decrypts {
		b.skip(g, "its plugin does not run", "")
	}
	return g.accept(nodes)
}

// resourcesOf reads a SOPS file, or a plain one if the plugin is known to print it.
func resourcesOf(text source.Text, printsFile bool) (nodes []*yaml.RNode, err error) {
	if sops.HoldsCiphertext(text.Bytes) {
		return sops.Placeholders(text)
	}
	if !printsFile {
		return nil, nil
	}
	docs, err := text.Documents()
	for _, doc := range docs {
		nodes = append(nodes, doc.Node)
	}
	return nodes, err
}
