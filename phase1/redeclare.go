package phase1

import (
	"slices"

	"kgen/internal/diag"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/value"
	"kgen/phase1/internal/paths"
)

// redeclare lets upper override the lower configs of its identity, and reports whether it did.
func (r *resolver) redeclare(upper *config, lower *configIndex) (bool, error) {
	written, id := upper.value(), upper.id()
	asked := annotationText(written, overrideAnnotation)
	upper.history[0].value = withoutAnnotations(written, overrideAnnotation, baseAnnotation)
	if asked == "none" || asked == "" && upper.role != layer.Generator {
		return false, nil
	}
	ofKind := func(configs []*config) []*config {
		return slices.DeleteFunc(slices.Clone(configs), func(c *config) bool {
			return c.deleted() || c.chart != nil || c.role != upper.role || c.id().Kind != id.Kind
		})
	}
	sameKind := ofKind(lower.named(id.Name))
	candidates, err := belowBase(upper.visit.Layer, written, withID(sameKind, id))
	if err != nil {
		return false, err
	}
	var overridden []*config
	for _, c := range candidates {
		overrides := asked != ""
		if !overrides {
			if overrides, err = r.overridesByDefault(upper, c); err != nil {
				return false, err
			}
		}
		if overrides {
			overridden = append(overridden, c)
		}
	}
	if len(overridden) == 0 {
		if asked != "" && r.unseen {
			return false, nil // what it overrides may be out of sight
		}
		if asked != "" {
			sameKind = ofKind(lower.all)
		}
		return false, r.overridesNothing(upper, asked, sameKind)
	}
	if err := fromOneFile(upper.pos(), "this "+id.String(), overridden); err != nil {
		return false, err
	}
	for _, c := range overridden {
		if err := r.mergeOver(c, upper.history[0].change, written); err != nil {
			return false, err
		}
	}
	return true, nil
}

// overridesByDefault tells a redeclaration from a second generator that happens to share a name.
func (r *resolver) overridesByDefault(upper, lower *config) (bool, error) {
	written := upper.value()
	behaviors := []string{value.Text(written, "behavior"), value.Text(written, "spec", "behavior"), annotationText(written, kust.Behavior)}
	if slices.Contains(behaviors, "merge") || slices.Contains(behaviors, "replace") {
		return false, nil
	}
	for _, field := range []string{"name", "releaseName"} {
		theirs := value.Text(lower.value(), field)
		if theirs == "" && field == "name" {
			theirs = lower.id().Name
		}
		if ours := value.Text(written, field); ours != "" && ours != theirs {
			return false, nil
		}
	}
	if upper.id().Builtin() {
		if namespace := value.Text(written, "namespace"); namespace != "" && namespace != value.Text(lower.value(), "namespace") {
			return false, nil // it makes another resource
		}
		if name := value.Text(lower.value(), "name"); name != "" && name != upper.id().Name && value.Text(written, "name") == "" {
			r.warn(diag.Errorf(upper.pos(), "%s overrides a generator of the name %q, where kustomize would make a second resource", upper.id(), name).
				WithNote("%s: the lower config", lower.pos()).
				WithHint("annotate it `%[1]s: merge` if that is meant, or `%[1]s: none` to run both", overrideAnnotation))
		}
	}
	if known, ok := paths.KindOf(upper.id()); ok {
		return !known.NameIsLabel, nil
	}
	// The overlay's kgen/paths speaks for both configs, and the base's does if it has none.
	finder := paths.NewFinder(lower.visit.Layer.Root, written, lower.value())
	theirs := finder.Find(lower.value())
	for _, ours := range finder.Find(written) {
		if slices.ContainsFunc(theirs, func(p paths.Path) bool { return p.Field == ours.Field }) {
			return false, diag.Errorf(upper.pos(), "cannot tell whether this %s overrides the one below it: both name files in %q", upper.id(), ours.Field).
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
		if field := onlyDifference(id, c); field != "" {
			r.warn(listConfigs(diag.Errorf(upper.pos(), "%s differs from a lower %s only in %s, so both run", id, upper.role, field), []*config{c}).
				WithHint("give it that one's %s to override it, or annotate it `%s: none`", field, overrideAnnotation))
		}
	}
	return nil
}

// onlyDifference names the one part of an identity that seems to differ from c's by mistake.
func onlyDifference(id layer.ID, c *config) string {
	other := c.id()
	known, _ := paths.KindOf(id)
	switch {
	case id.Name != other.Name:
		return ""
	case id.APIVersion != other.APIVersion && id.Key().Namespace == other.Key().Namespace:
		return "apiVersion"
	case id.APIVersion == other.APIVersion && !known.NameIsLabel && id.Key() != other.Key() &&
		other.Namespace == "" && id.Namespace == c.visit.Layer.File.Plain.Namespace:
		return "namespace" // a kustomization's namespace reaches its resources, but not its configs
	}
	return ""
}
