package rules

import (
	"slices"

	"kgen/internal/diag"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/sops"
	"kgen/internal/value"
)

// droppedByOverride finds the references to a Secret that a generator made before it was overridden.
func droppedByOverride(b *build) (findings []*diag.Error) {
	if b.lacksPlugins() { // one may make it now
		return nil
	}
	for v := range b.Root.All() {
		for _, c := range slices.Concat(v.Configs[layer.Generator], v.Deleted) {
			for _, dropped := range droppedSecrets(c) {
				i := slices.IndexFunc(b.references(), func(ref reference) bool {
					return ref.kind == "Secret" && ref.name.Text() == dropped.name && !ref.optional
				})
				if i < 0 || len(b.everNamed[kindAndName{"Secret", dropped.name}]) > 0 {
					continue
				}
				ref := b.references()[i]
				findings = append(findings, diag.Errorf(c.Overrides[len(c.Overrides)-1], "this override of %s drops Secret %q, which %s needs", c.ID, dropped.name, ref.from.ShownID()).
					WithNote("%s: refers to it", ref.name.Pos).WithNote("%s: held it", dropped.pos).
					WithHint("give the override a file with that Secret, or remove the reference"))
			}
		}
	}
	return findings
}

type droppedSecret struct {
	name string
	pos  diag.Pos
}

// droppedSecrets returns the Secrets that the declaration shows without a key, if it has lost files.
func droppedSecrets(c *resolved.Config) (dropped []droppedSecret) {
	if len(c.DroppedInputs) == 0 {
		return nil
	}
	for _, input := range c.DroppedInputs {
		text, err := input.Text()
		if err != nil || !sops.HoldsCiphertext(text.Bytes) {
			continue
		}
		resources, _ := sops.Placeholders(text) // it may hold something else
		for _, r := range resources {
			if r.GetKind() == "Secret" {
				dropped = append(dropped, droppedSecret{r.GetName(), diag.Pos{File: text.Start.File}})
			}
		}
	}
	recipes, _ := c.Earlier[0]["secretFrom"].(value.List)
	if c.Kind == "SopsSecretGenerator" {
		recipes = value.List{c.Earlier[0]}
	}
	for _, recipe := range recipes {
		if name, ok := value.Get(recipe, "metadata", "name").(value.Scalar); ok {
			dropped = append(dropped, droppedSecret{name.Text(), name.Pos})
		}
	}
	return dropped
}
