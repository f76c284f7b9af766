package rules

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"kgen/internal/trace"
	"kgen/internal/value"
)

// build is a trace, with what several rules ask of it.
type build struct {
	*trace.Build
	references func() []reference
	everNamed  map[kindAndName][]*trace.Resource
	// provided are the names of the Secrets that a controller will make, as for an ExternalSecret.
	provided map[string]bool
}

// makesNoSecret has the kinds that only say where secrets are kept.
var makesNoSecret = regexp.MustCompile(`Store$|^PushSecret$`)

type kindAndName struct{ kind, name string }

func newBuild(traced *trace.Build) *build {
	b := &build{Build: traced, everNamed: map[kindAndName][]*trace.Resource{}, provided: map[string]bool{}}
	b.references = sync.OnceValue(func() []reference {
		isProvided := func(ref reference) bool { return ref.kind == "Secret" && b.provided[ref.name.Text()] }
		return slices.DeleteFunc(referencesIn(traced.Resources), isProvided)
	})
	for _, r := range traced.Resources {
		id := r.ID()
		isNamedForSecrets := strings.Contains(id.Kind, "Secret") && !makesNoSecret.MatchString(id.Kind)
		if id.APIVersion != "v1" && (isNamedForSecrets || id.Kind == "Certificate") {
			b.provided[cmp.Or(value.Text(r.Value, "spec", "target", "name"), value.Text(r.Value, "spec", "secretName"), id.Name)] = true
		}
		for _, id := range r.IDs {
			if key := (kindAndName{r.ID().Kind, id.Name}); r.ID().APIVersion == "v1" && !slices.Contains(b.everNamed[key], r) {
				b.everNamed[key] = append(b.everNamed[key], r)
			}
		}
	}
	return b
}

// candidates returns the resources that a reference may be for: those that have its name, and those
// that had it. Where one side has no namespace, kubectl may give it the other's.
func (b *build) candidates(ref reference) (named, renamed []*trace.Resource) {
	for _, r := range b.everNamed[kindAndName{ref.kind, ref.name.Text()}] {
		switch id := r.ID(); {
		case id.Namespace != "" && ref.namespace != "" && id.Namespace != ref.namespace:
		case id.Name == ref.name.Text():
			named = append(named, r)
		default:
			renamed = append(renamed, r)
		}
	}
	return named, renamed
}

// eachRevision visits each change of a resource, also of those that were merged into it.
func eachRevision(h *trace.History, visit func(before value.Map, revision trace.Revision)) {
	var before value.Map
	for _, revision := range h.Revisions {
		if revision.Joined != nil {
			eachRevision(revision.Joined, visit)
		}
		if before != nil {
			visit(before, revision)
		}
		before = revision.Value
	}
}
