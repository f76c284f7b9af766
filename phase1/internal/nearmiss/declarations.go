package nearmiss

import (
	"kgen/internal/diag"
	"kgen/internal/layer"
	"kgen/phase1/internal/config"
	"kgen/phase1/internal/paths"
)

// missedOverride looks at a config that runs by itself, but seems meant to override a lower one.
func (r *Report) missedOverride(d Declaration, someAreUnseen bool) {
	upper, id := d.Own, d.Own.Identities()[0]
	switch {
	case d.Asked == "none", d.Asked == "" && upper.Role != layer.Generator:
	case d.Asked == "":
		for _, c := range d.Lookalikes {
			if field := onlyDifference(id, c); field != "" {
				problem := diag.Errorf(upper.Pos(), "%s differs from a lower %s only in %s, so both run", id, upper.Role, field)
				r.warn(config.List(problem, []*config.Config{c}).
					WithHint("give it that one's %s to override it, or annotate it `%s: none`", field, config.OverrideAnnotation))
			}
		}
	case !someAreUnseen: // or what it overrides may be out of sight
		const cause = "%s says %s: %s, but no %s below it has its identity"
		problem := diag.Errorf(upper.Pos(), cause, id, config.OverrideAnnotation, d.Asked, upper.Role).
			WithHint("give it the apiVersion, kind, name and namespace of the config to override, or remove the annotation")
		sameKind := config.Filter(d.Reach, func(c *config.Config) bool { return c.MayBeRedeclaredBy(upper) })
		if len(sameKind) == 0 {
			r.warn(problem)
		} else {
			r.Problems = append(r.Problems, upper.Visit.Locate(config.List(problem, sameKind)))
		}
	}
}

// onlyDifference names the one part of an identity that seems to differ from c's by mistake.
func onlyDifference(id layer.ID, c *config.Config) string {
	other := c.ID()
	known, _ := paths.KindOf(id)
	switch {
	case id.Name != other.Name:
		return ""
	case id.APIVersion != other.APIVersion && id.Key().Namespace == other.Key().Namespace:
		return "apiVersion"
	case id.APIVersion == other.APIVersion && !known.NameIsLabel && id.Key() != other.Key() &&
		other.Namespace == "" && id.Namespace == c.Visit.Layer.File.Plain.Namespace:
		return "namespace" // a kustomization's namespace reaches its resources, but not its configs
	}
	return ""
}
