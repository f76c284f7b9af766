package phase1

import (
	"maps"
	"slices"
	"strings"

	"kgen/internal/diag"
	"kgen/internal/merge"
	"kgen/internal/value"
	"kgen/phase1/internal/paths"
)

// kgen's annotations on configs and on patches of configs.
const (
	annotationPrefix        = "kgen/"
	overrideAnnotation      = "kgen/override"
	baseAnnotation          = "kgen/base"
	namesAnnotation         = "kgen/names"
	deterministicAnnotation = "kgen/deterministic"
)

// annotationValues lists what each annotation may say; nil allows anything.
var annotationValues = map[string][]string{
	overrideAnnotation:      {"merge", "replace", "none"},
	baseAnnotation:          nil,
	paths.Annotation:        nil,
	namesAnnotation:         nil,
	deterministicAnnotation: {"true", "false"},
}

func annotation(config value.Map, name string) (value.Scalar, bool) {
	s, ok := value.Get(config, "metadata", "annotations", name).(value.Scalar)
	return s, ok
}

func annotationText(config value.Map, name string) string {
	return value.Text(config, "metadata", "annotations", name)
}

func withoutAnnotations(config value.Map, names ...string) value.Map {
	for _, name := range names {
		if _, ok := annotation(config, name); !ok {
			continue
		}
		config = value.With(config, nil, "metadata", "annotations", name)
		if len(value.Get(config, "metadata", "annotations").(value.Map)) == 0 {
			config = value.With(config, nil, "metadata", "annotations")
		}
	}
	return config
}

// checkAnnotations refuses a misspelt annotation of kgen's, which would otherwise do nothing.
func checkAnnotations(pos diag.Pos, config value.Map) error {
	annotations, _ := value.Get(config, "metadata", "annotations").(value.Map)
	for _, name := range slices.Sorted(maps.Keys(annotations)) {
		// Some plugins copy their config's annotations to their output, which this one is for.
		if !strings.HasPrefix(name, annotationPrefix) || name == merge.FilesAnnotation {
			continue
		}
		s, isScalar := annotations[name].(value.Scalar)
		if !isScalar {
			return diag.Errorf(pos, "the annotation %s must be a string", name).WithHint("separate several values by commas")
		}
		allowed, known := annotationValues[name]
		if !known {
			return diag.Errorf(s.Pos, "unknown annotation %q", name).
				WithHint("%s", diag.Choose(name, slices.Sorted(maps.Keys(annotationValues))))
		}
		if allowed != nil && s.Value != nil && !slices.Contains(allowed, s.Text()) {
			return diag.Errorf(s.Pos, "%s cannot be %q", name, s.Text()).WithHint("%s", diag.Choose(s.Text(), allowed))
		}
	}
	return nil
}
