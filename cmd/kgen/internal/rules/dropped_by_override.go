package rules

import (
	"slices"

	"kgen/internal/decryptor"
	"kgen/internal/diag"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/sops"
	"kgen/internal/value"
)

// droppedByOverride finds the references to a Secret that a generator made before it was overridden.
func droppedByOverride(b *build) (findings []*diag.Error) {
	if b.LeftOut.MayLackMoreThanCharts() { // one may make it now
		return nil
	}
	for v := range b.Root.All() {
		for _, c := range slices.Concat(v.Configs[layer.Generator], v.Deleted) {
			if len(c.Overrides) == 0 || b.lacksChartBeside(v) {
				continue
			}
			for _, dropped := range droppedSecrets(c) {
				i := slices.IndexFunc(b.references(), func(ref reference) bool {
					named, renamed := b.candidates(ref)
					needsIt := ref.kind == "Secret" && ref.name.Text() == dropped.name && !ref.optional
					return needsIt && len(named)+len(renamed) == 0
				})
				if i < 0 {
					continue
				}
				ref := b.references()[i]
				at := overrideThatDrops(c, dropped.listedAt)
				findings = append(findings, diag.Errorf(at, "this override of %s drops Secret %q, which %s needs",
					c.ID, dropped.name, ref.from.ShownID()).
					WithNote("%s: refers to it", ref.name.Pos).WithNote("%s: held it", dropped.pos).
					WithHint("give the override a file with that Secret, or remove the reference"))
			}
		}
	}
	return findings
}

type droppedSecret struct {
	name string
	// pos is what held it, and listedAt the line of the config that named that.
	pos, listedAt diag.Pos
}

// lacksChartBeside reports whether a chart that did not run may have come to take the place of a visit's Secret.
func (b *build) lacksChartBeside(v *resolved.Visit) bool {
	own := slices.Collect(v.AllConfigs())
	return slices.ContainsFunc(b.LeftOut.Configs, func(c *resolved.Config) bool { return c.Chart != nil && !slices.Contains(own, c) })
}

// overrideThatDrops returns the first after which nothing from a line is left.
func overrideThatDrops(c *resolved.Config, line diag.Pos) diag.Pos {
	for i, later := range c.Earlier[1:] {
		if !value.Any(later, func(s value.Scalar) bool { return s.Pos == line }) {
			return c.Overrides[i]
		}
	}
	return c.Overrides[len(c.Overrides)-1]
}

// droppedSecrets returns the Secrets that the declaration shows without a key, and may have lost.
func droppedSecrets(c *resolved.Config) (dropped []droppedSecret) {
	for _, input := range c.DroppedInputs {
		text, err := input.Text()
		if err != nil || !sops.HoldsCiphertext(text.Bytes) {
			continue
		}
		resources, _ := sops.Placeholders(text) // it may hold something else
		for _, r := range resources {
			if r.GetKind() == "Secret" {
				dropped = append(dropped, droppedSecret{r.GetName(), diag.Pos{File: text.Start.File}, input.Pos})
			}
		}
	}
	if plugin := decryptor.For(c.ID); plugin != nil {
		for _, recipe := range plugin.Recipes(c.Earlier[0]) {
			dropped = append(dropped, droppedSecret{recipe.Metadata.Name, recipe.NamedAt, recipe.NamedAt})
		}
	}
	return dropped
}
