package phase1

import (
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"

	"kgen/internal/diag"
	"kgen/internal/layer"
	"kgen/internal/resolved"
)

// kgen's annotations on configs and on patches of configs.
const (
	annotationPrefix        = "kgen/"
	overrideAnnotation      = "kgen/override"
	baseAnnotation          = "kgen/base"
	pathsAnnotation         = "kgen/paths"
	deterministicAnnotation = "kgen/deterministic"
)

// annotationValues lists what each annotation may say; nil allows anything.
var annotationValues = map[string][]string{
	overrideAnnotation:      {"merge", "replace", "none"},
	baseAnnotation:          nil,
	pathsAnnotation:         nil,
	deterministicAnnotation: {"true", "false"},
}

// config is one visit's copy of a config, while layers are still changing it.
type config struct {
	role  layer.Role
	visit *resolved.Visit // that declared it
	entry layer.Entry
	file  *resource.Origin
	// history starts with the declaration, and ends with the present value.
	history []revision
}

// revision is a config's value after one place has changed it. A nil value means deleted.
type revision struct {
	pos   diag.Pos
	value object
}

func (c *config) pos() diag.Pos { return c.history[0].pos }
func (c *config) value() object { return c.history[len(c.history)-1].value }
func (c *config) deleted() bool { return c.value() == nil }

func (c *config) id() layer.ID {
	if c.deleted() {
		return idOf(c.history[0].value)
	}
	return idOf(c.value())
}

func idOf(value object) layer.ID {
	return layer.ID{
		APIVersion: text(value, "apiVersion"),
		Kind:       text(value, "kind"),
		Name:       text(value, "metadata", "name"),
		Namespace:  text(value, "metadata", "namespace"),
	}
}

// revise records a change. The annotations that only steer one change do not outlive it.
func (c *config) revise(pos diag.Pos, value object) {
	if value != nil {
		value = withoutAnnotations(value, overrideAnnotation, baseAnnotation)
	}
	c.history = append(c.history, revision{pos, value})
}

// changedBy returns the value with change merged over it, or put in its place if change asks for
// that. It returns nil if change deletes the config.
func (c *config) changedBy(change object) (object, error) {
	start := c.value()
	if annotationText(change, overrideAnnotation) == "replace" {
		start = nil
	}
	merged, err := mergeValues(start, change)
	value, _ := merged.(object)
	return value, err
}

func (c *config) overrides() (places []diag.Pos) {
	for _, r := range c.history[1:] {
		places = append(places, r.pos)
	}
	return places
}

func annotation(value object, name string) (leaf, bool) {
	l, ok := get(value, "metadata", "annotations", name).(leaf)
	return l, ok
}

func annotationText(value object, name string) string {
	return text(value, "metadata", "annotations", name)
}

func withoutAnnotations(value object, names ...string) object {
	for _, name := range names {
		if _, ok := annotation(value, name); !ok {
			continue
		}
		value = with(value, nil, "metadata", "annotations", name)
		if len(get(value, "metadata", "annotations").(object)) == 0 {
			value = with(value, nil, "metadata", "annotations")
		}
	}
	return value
}

// checkAnnotations refuses a misspelt annotation of kgen's, which would otherwise do nothing.
func checkAnnotations(pos diag.Pos, value object) error {
	annotations, _ := get(value, "metadata", "annotations").(object)
	for _, name := range slices.Sorted(maps.Keys(annotations)) {
		if !strings.HasPrefix(name, annotationPrefix) {
			continue
		}
		l, isScalar := annotations[name].(leaf)
		if !isScalar {
			return diag.Errorf(pos, "the annotation %s must be a string", name).WithHint("separate several values by commas")
		}
		allowed, known := annotationValues[name]
		if !known {
			return diag.Errorf(l.pos, "unknown annotation %q", name).
				WithHint("%s", diag.Choose(name, slices.Sorted(maps.Keys(annotationValues))))
		}
		if said := text(l); allowed != nil && l.value != nil && !slices.Contains(allowed, said) {
			return diag.Errorf(l.pos, "%s cannot be %q", name, said).WithHint("%s", diag.Choose(said, allowed))
		}
	}
	return nil
}
