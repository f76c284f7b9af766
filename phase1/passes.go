package phase1

import (
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/secret"
	"kgen/internal/sops"
	"kgen/internal/value"
)

// learned is what the passes so far have found out.
type learned struct {
	directories  map[place]directory
	transformers map[place]value.Map // the final value of each ReplacementTransformer
	sources      map[place]source
}

func newLearned() *learned {
	return &learned{map[place]directory{}, map[place]value.Map{}, map[place]source{}}
}

// source is the value that a replacement copies. Its node is nil while that is unknown.
type source struct {
	node    *yaml.RNode
	secret  bool
	problem error
}

// feed is a replacement that copies from a resource into a config.
type feed struct {
	layer.Replacement
	place place
}

// askForSource returns what the last pass found, and has this one look again.
func (r *resolver) askForSource(v *resolved.Visit, written layer.Replacement, index int) (source, *resolved.Feed) {
	at := place{r.numbers[v], written.Pos, fmt.Sprint(index)}
	known := r.learned.sources[at]
	r.feeds = append(r.feeds, feed{written, at})
	return known, &resolved.Feed{Number: len(r.feeds) - 1, Value: layer.TextOf(known.node)}
}

// learnSources reports whether the pass went by something that has turned out otherwise.
func (r *resolver) learnSources() (again bool) {
	for _, c := range r.declared {
		if assumed, used := r.learned.transformers[r.placeOf(c)]; used && !value.Equal(assumed, c.value()) {
			r.learned.transformers[r.placeOf(c)], again = c.value(), true
		}
	}
	if again || len(r.feeds) == 0 {
		return again
	}
	if r.build == nil {
		r.problems = append(r.problems, diag.Errorf(r.feeds[0].Pos, "the replacement reaches a config, and Resolve was given no function to build its source"))
		return false
	}
	r.root.Preview = true // on the root itself, to which the visits below it point
	found, err := r.build(&Plan{Root: r.root})
	r.root.Preview = false
	for i, f := range r.feeds {
		var from *resource.Resource
		if i < len(found) {
			from = found[i]
		}
		now := r.readSource(f, from, err)
		before, asked := r.learned.sources[f.place]
		again = again || !asked || layer.TextOf(now.node) != layer.TextOf(before.node)
		r.learned.sources[f.place] = now
	}
	return again
}

// readSource takes a feed's value from its resource, as a build with no plugin has that.
func (r *resolver) readSource(f feed, from *resource.Resource, buildErr error) source {
	const hint = "configs are settled before any plugin runs; keep the value in a resource file, such as a local-config one"
	node := f.SourceField(from)
	switch {
	case node == nil && buildErr != nil:
		return source{problem: buildErr}
	case node == nil && r.unseen:
		return source{} // it may be in what could not be seen; a real build would say
	case from == nil:
		return source{problem: diag.Errorf(f.Pos, "the replacement reaches a config, but its source, %s, is not one resource that is there without a plugin", f.SourceName()).WithHint(hint)}
	case node == nil:
		return source{problem: diag.Errorf(f.Pos, "the replacement reaches a config, but without a plugin %s has no field %s", layer.IDOf(&from.RNode), f.Source.FieldPath).WithHint(hint)}
	}
	var texts []string
	secret.EachValue(node.YNode(), func(text string) { texts = append(texts, text) })
	if slices.ContainsFunc(texts, sops.IsPlaceholder) {
		return source{problem: diag.Errorf(f.Pos, "the replacement reaches a config, but only a plugin can decrypt its source").WithHint(hint)}
	}
	return source{node: node, secret: from.GetAnnotations()[resolved.SecretSource] != ""}
}

func (r *resolver) circularReplacements() error {
	pos := r.root.Layer.File.Pos()
	if len(r.feeds) > 0 {
		pos = r.feeds[0].Pos
	}
	return diag.Errorf(pos, "replacements change the configs that make their own sources, and never settle").
		WithHint("take the value from a resource file")
}
