package assemble

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/filters/replacement"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/layer"
	"kgen/internal/merge"
	"kgen/internal/resolved"
	"kgen/internal/trace"
	"kgen/internal/value"
	"kgen/phase2/internal/resset"
)

// replacements is replacements that kustomize runs as one transformer.
type replacements []resolved.Replacement

func (all replacements) transform(w *walk, s *step, set *resset.Set) error {
	for _, r := range all {
		step := &trace.Step{Action: trace.Replace, Pos: r.Pos, Visit: s.Visit, Config: s.Config, IsSecret: s.IsSecret}
		w.log.Problem(s.Visit, w.replace(step, set, r))
	}
	return nil
}

// withoutScope returns an id as kustomize's replacements see it.
func withoutScope(id resid.ResId) resid.ResId {
	id.Gvk = resid.Gvk{Group: id.Group, Version: id.Version, Kind: id.Kind}
	return id
}

// replace gives kustomize's filter only the source and the resources that a target may select.
func (w *walk) replace(step *trace.Step, set *resset.Set, r resolved.Replacement) (err error) {
	defer diag.Recover(r.Pos, &err)
	var sources []*resset.Item
	applied, copiesPlaceholder := r.Replacement.Replacement, false
	if r.Source != nil {
		if sources = sourcesOf(set, r.Source.ResId); len(sources) == 0 {
			pos := r.Pos
			if step.Config == nil && w.log.Incomplete[step.Visit.Includer()] { // so that a source of many has one warning
				pos = step.Visit.Layer.File.Pos("replacements")
			}
			w.log.Missed(step.Visit, diag.Errorf(pos, "nothing selected by the replacement's source, %s", r.SourceName()).
				WithHint("correct the name; the resource must be in or below this layer"))
			return nil
		}
		if len(sources) > 1 {
			return resset.WithItems(diag.Errorf(r.Pos, "multiple matches for the replacement's source, %s", r.SourceName()), sources).
				WithHint("add the present name or the namespace of one of them")
		}
		field := r.SourceField(sources[0].Resource)
		if field == nil && w.log.Incomplete[step.Visit.Includer()] && !w.recipe.root.Preview {
			w.log.Missed(step.Visit, diag.Errorf(r.Pos, "the replacement's source, %s, has no field %s", sources[0].ID(), r.Source.FieldPath))
			return nil
		}
		if copiesPlaceholder = isPlaceholder(field); copiesPlaceholder {
			applied = copyingWhole(applied)
		}
		step.Detail = "from " + sources[0].ID().String() + " " + r.Source.FieldPath
		if isSecret(sources[0], field) {
			step.IsSecret = trace.Always
		}
		if isSecret(sources[0], sources[0].Field("metadata").Value.Field("name").Value) {
			step.Detail = "from a " + sources[0].Current().Kind
		}
		if err := w.checkFeed(step, r, sources[0], field); err != nil {
			return err
		}
	}

	targets := targetsOf(set, r.Targets)
	var nodes []*yaml.RNode
	others := slices.DeleteFunc(slices.Clone(targets), func(item *resset.Item) bool { return slices.Contains(sources, item) })
	for _, item := range slices.Concat(sources, others) {
		nodes = append(nodes, &item.RNode)
	}
	changed := w.watchChanges(targets)
	if _, err := (replacement.Filter{Replacements: []types.Replacement{applied}}).Filter(nodes); err != nil {
		if aimsIntoPlaceholder(applied, targets) {
			w.log.Warn(diag.Errorf(r.Pos, "a keyless build leaves out this replacement, which writes into an encrypted file").Because(resolved.ErrLeftOut))
			return nil
		}
		problem := diag.Errorf(r.Pos, "the replacement fails: %s", w.log.Scrub(err)).WithHint("correct its field paths, or give the target `options: {create: true}`")
		return resset.WithItems(problem, slices.Concat(sources, targets))
	}
	if r.Source != nil && !slices.Contains([]string{"metadata.name", "metadata.namespace"}, r.Source.FieldPath) {
		w.joiner.NoteCopy(sources, changed(), r.Pos)
		if len(targets) > 0 || r.Feed != nil {
			w.joiner.NoteSource(sources[0], r.Replacement)
		}
	}
	copiesSecret := step.IsSecret != nil || r.Source != nil && sources[0].Current().Kind == "Secret" && !strings.HasPrefix(r.Source.FieldPath, "metadata")
	for _, item := range targets {
		if copiesPlaceholder {
			keepPlaceholdersText(item.YNode())
		}
		before := item.ID()
		set.Changed(item, step, nil)
		if copiesSecret {
			w.log.NoteSecretCopy(before, item.ID())
		}
	}
	return nil
}

func sourcesOf(set *resset.Set, selector resid.ResId) []*resset.Item {
	fits := func(id resid.ResId) bool { return withoutScope(id).IsSelectedBy(selector) }
	if selector.Name != "" {
		return set.EverNamed(selector.Name, fits)
	}
	return slices.DeleteFunc(slices.Clone(set.Items()), func(item *resset.Item) bool { return !item.Had(fits) })
}

// targetsOf goes by kinds and names. The filter judges the rest, since one target may rename a
// resource for the next.
func targetsOf(set *resset.Set, targets []*types.TargetSelector) (items []*resset.Item) {
	seen := map[*resset.Item]bool{}
	for _, target := range targets {
		pattern, _ := types.NewSelectorRegex(target.Select) // it compiled when it was read
		for _, item := range set.Candidates(target.Select.Name) {
			if !seen[item] && item.Had(func(id resid.ResId) bool { return pattern.MatchGvk(id.Gvk) && pattern.MatchName(id.Name) }) {
				seen[item], items = true, append(items, item)
			}
		}
	}
	return items
}

// isSecret reports whether a field of a traced resource holds a secret value.
func isSecret(item *resset.Item, field *yaml.RNode) (found bool) {
	if item.History == nil || field == nil {
		return false
	}
	secrets := item.History.Secrets()
	value.Updater{Stamp: func(c value.Change) value.Scalar { // reads the field as the history did
		found = found || secrets[value.Scalar{Value: c.Value}.Text()]
		return value.Scalar{}
	}}.Update(nil, field.YNode())
	return found
}

// checkFeed gives a preview the source that it asks for, and holds a build to what the preview found.
func (w *walk) checkFeed(step *trace.Step, r resolved.Replacement, source *resset.Item, field *yaml.RNode) error {
	switch {
	case r.Feed == nil:
	case w.recipe.root.Preview:
		found := source.DeepCopy()
		if step.IsSecret != nil {
			_ = found.PipeE(yaml.SetAnnotation(resolved.SecretSource, "true")) // it has a name, so its metadata is a map
		}
		w.sources = append(w.sources, make([]*resource.Resource, max(0, r.Feed.Number+1-len(w.sources)))...)
		w.sources[r.Feed.Number] = found
	case layer.TextOf(field) != r.Feed.Value && !w.log.Incomplete[w.recipe.root]:
		return diag.Errorf(r.Pos, "the replacement reaches a config, but a plugin or chart changes its source, %s of %s", r.Source.FieldPath, source.ID()).
			WithHint("configs are settled before any plugin runs; keep the value in a resource that no plugin changes")
	}
	return nil
}

// watchChanges returns a function that tells which of some resources have changed since. That takes
// a copy of each, so it tells nothing in a build in which it does not matter.
func (w *walk) watchChanges(items []*resset.Item) func() []*resset.Item {
	if !w.joiner.WatchesCopies() {
		return func() []*resset.Item { return nil }
	}
	before := make([]merge.Object, len(items))
	for i, item := range items {
		before[i], _ = merge.Content(item.Resource) // printing reports a broken one
	}
	return func() (changed []*resset.Item) {
		for i, item := range items {
			if now, _ := merge.Content(item.Resource); !merge.Same(before[i], now) {
				changed = append(changed, item)
			}
		}
		return changed
	}
}
