package phase1

import (
	"slices"

	"kgen/internal/diag"
	"kgen/internal/layer"
)

// redeclare lets upper override the lower configs of its identity, and reports whether it did.
func (r *resolver) redeclare(upper *config, lower []*config) (bool, error) {
	written, id := upper.value(), upper.id()
	asked := annotationText(written, overrideAnnotation)
	upper.history[0].value = withoutAnnotations(written, overrideAnnotation, baseAnnotation)
	if asked == "none" || asked == "" && upper.role != layer.Generator {
		return false, nil
	}
	sameKind := slices.DeleteFunc(slices.Clone(lower), func(c *config) bool {
		return c.deleted() || c.role != upper.role || text(c.value(), "kind") != id.Kind
	})
	candidates, err := belowBase(upper.visit.Layer, written, withID(sameKind, id))
	if err != nil {
		return false, err
	}
	var overridden []*config
	for _, c := range candidates {
		overrides := asked != ""
		if !overrides {
			if overrides, err = overridesByDefault(upper, c); err != nil {
				return false, err
			}
		}
		if overrides {
			overridden = append(overridden, c)
		}
	}
	if len(overridden) == 0 {
		return false, r.overridesNothing(upper, asked, sameKind)
	}
	if err := fromOneFile(upper.pos(), "this "+id.String(), overridden); err != nil {
		return false, err
	}
	for _, c := range overridden {
		start := c.value()
		if asked == "replace" {
			start = nil
		}
		merged, err := mergeValues(start, written)
		if err != nil {
			return false, err
		}
		value, _ := merged.(object)
		c.revise(upper.pos(), value)
	}
	return true, nil
}

// overridesByDefault tells a redeclaration from a second generator that happens to share a name.
func overridesByDefault(upper, lower *config) (bool, error) {
	value := upper.value()
	behaviors := []string{text(value, "behavior"), text(value, "spec", "behavior"), annotationText(value, "kustomize.config.k8s.io/behavior")}
	if slices.Contains(behaviors, "merge") || slices.Contains(behaviors, "replace") {
		return false, nil
	}
	for _, field := range []string{"name", "releaseName"} {
		theirs := text(lower.value(), field)
		if theirs == "" && field == "name" {
			theirs = lower.id().Name
		}
		if ours := text(value, field); ours != "" && ours != theirs {
			return false, nil
		}
	}
	if known, ok := knownKind(upper.id()); ok {
		return !known.nameIsLabel, nil
	}
	// The overlay's kgen/paths speaks for both configs, and the base's does if it has none.
	finder := newPathFinder(lower.visit.Layer, value, lower.value())
	theirs := finder.find(lower.value())
	for _, ours := range finder.find(value) {
		if slices.ContainsFunc(theirs, func(p pathLeaf) bool { return p.field == ours.field }) {
			return false, diag.Errorf(upper.pos(), "cannot tell whether this %s overrides the one below it: both name files in %q", upper.id(), ours.field).
				WithNote("%s: the lower config", lower.pos()).
				WithHint("annotate it `%[1]s: merge` to run one generator with this config, or `%[1]s: none` to run both", overrideAnnotation)
		}
	}
	return true, nil
}

// overridesNothing reports a redeclaration that seems to have missed.
func (r *resolver) overridesNothing(upper *config, asked string, sameKind []*config) error {
	id := upper.id()
	if asked != "" {
		problem := diag.Errorf(upper.pos(), "%s says %s: %s, but no %s below it has its identity", id, overrideAnnotation, asked, upper.role).
			WithHint("give it the apiVersion, kind, name and namespace of the config to override, or remove the annotation")
		if len(sameKind) > 0 {
			return listConfigs(problem, sameKind)
		}
		r.warn(problem)
	}
	for _, c := range sameKind {
		other := c.id()
		version := other.APIVersion
		if other.APIVersion = id.APIVersion; version != id.APIVersion && other.Key() == id.Key() {
			r.warn(diag.Errorf(upper.pos(), "%s differs from a lower %s only in apiVersion, so both run", id, upper.role).
				WithNote("%s: has apiVersion %s", c.pos(), version).
				WithHint("use that apiVersion to override it, or annotate this one `%s: none`", overrideAnnotation))
		}
	}
	return nil
}
