package sharing

import (
	"slices"
	"strings"

	"kgen/internal/jsonptr"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/sops"
	"kgen/internal/value"
	"kgen/phase1/internal/config"
	"kgen/phase1/internal/paths"
)

// differingName returns a field by which two copies of a generator seem to make different
// resources, or "". It goes by kgen/names, and guesses where neither has that.
func differingName(a, b *config.Config) string {
	listed, said := paths.Listed(b.Value(), config.NamesAnnotation)
	listedByA, aSaid := paths.Listed(a.Value(), config.NamesAnnotation)
	bIsAsDeclared := value.Equal(b.Value()["metadata"], b.Original()["metadata"])
	if !said || aSaid && bIsAsDeclared {
		listed, said = listedByA, aSaid
	}
	namesOutput := func(field string) bool {
		if said {
			return slices.ContainsFunc(listed, func(name string) bool { return field == name || strings.HasPrefix(field, name+".") })
		}
		if inside, isValue := strings.CutPrefix(field, kust.ValuesInline+"."); isValue && strings.Contains(inside, ".") {
			return false // of a chart's values, only those at the top name everything
		}
		return holdsName(field[strings.LastIndex(field, ".")+1:])
	}
	names := func(c *config.Config) value.Map {
		found := value.Map{}
		value.EachScalar(c.Value(), func(field string, s value.Scalar) {
			isOwnName := field == "metadata.name" || field == "metadata.namespace"
			isOutputsName := !strings.HasPrefix(field, "metadata.") && namesOutput(field)
			if isOwnName || isOutputsName {
				texts, _ := found[field].(value.List)
				found[field] = append(texts, s)
			}
		})
		return found
	}
	ours, theirs := names(a), names(b)
	for _, field := range jsonptr.Keys(ours, theirs) {
		if !value.Equal(ours[field], theirs[field]) {
			return field
		}
	}
	if !said && !slices.Equal(resourcesInItsFiles(a), resourcesInItsFiles(b)) {
		return "the resources that their files hold"
	}
	return ""
}

func holdsName(key string) bool {
	key = strings.ToLower(key)
	return strings.Contains(key, "name") && !strings.Contains(key, "username") && !strings.Contains(key, "hostname")
}

func resourcesInItsFiles(c *config.Config) (names []string) {
	for _, p := range paths.NewFinder(c.Visit.Layer.Root, c.Value()).Find(c.Value()) {
		content, err := p.Writer.LoadDocuments(p.Path)
		if err != nil {
			continue
		}
		docs, _ := content.Documents() // most files hold no resources
		for _, doc := range docs {
			if id := layer.IDOf(doc.Node); !sops.HoldsCiphertext([]byte(id.Name)) {
				names = append(names, id.String())
			}
		}
	}
	slices.Sort(names)
	return names
}
