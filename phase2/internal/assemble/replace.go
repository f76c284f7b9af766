package assemble

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/utils"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/datamap"
	"kgen/internal/diag"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/merge"
	"kgen/internal/request"
	"kgen/internal/resolved"
	"kgen/internal/secret"
	"kgen/internal/selector"
	"kgen/internal/trace"
	"kgen/internal/value"
	"kgen/phase2/internal/join"
	"kgen/phase2/internal/resset"
)

// replacements is replacements that kustomize runs as one transformer.
type replacements []resolved.Replacement

func (all replacements) transform(w *walk, s *step, set *resset.Set) error {
	for _, r := range all {
		step := &trace.Step{Action: trace.Replace, Pos: r.Pos, Visit: s.Visit, Config: s.Config, Reads: s.Reads}
		w.log.Problem(s.Visit, w.replace(step, set, r))
	}
	return nil
}

// withoutScope returns an id as kustomize's replacements see it.
func withoutScope(id resid.ResId) resid.ResId {
	id.Gvk = resid.Gvk{Group: id.Group, Version: id.Version, Kind: id.Kind}
	return id
}

// replace has kustomize's filter copy a value into each resource that a target selects.
func (w *walk) replace(step *trace.Step, set *resset.Set, r resolved.Replacement) (err error) {
	defer diag.Recover(r.Pos, &err)
	from, found, err := w.readSource(step, set, r)
	if err != nil || !found {
		return err
	}
	selectsSomething := false
	for _, target := range r.Targets {
		by, _ := selector.ForReplacement(target) // it compiled when it was read
		items, err := set.Select(by)
		if err != nil {
			return diag.Errorf(r.Pos, "invalid target: %v", err).WithHint("correct the selector")
		}
		for _, item := range items {
			selectsSomething = true
			if err := w.copyInto(step, set, item, target, from); err != nil {
				return err
			}
		}
	}
	if from.tracksSides && (selectsSomething || r.Feed != nil) {
		read := func(source *resset.Item) string { return layer.TextOf(r.SourceField(source.Resource)) }
		w.joiner.NoteSource(from.item, join.Copy{Pos: r.Pos, Field: r.Source.FieldPath, Read: read})
	}
	return nil
}

// source is the value that a replacement copies.
type source struct {
	kust.Copier
	item          *resset.Item // nil for a sourceValue
	isPlaceholder bool
	isSecret      bool
	// tracksSides is false for a name or a namespace, which the sides of a diamond give alike.
	tracksSides bool
}

// readSource reports false for a source that is missed. The log then has the reason.
func (w *walk) readSource(step *trace.Step, set *resset.Set, r resolved.Replacement) (from source, found bool, err error) {
	if r.Source == nil {
		from.Copier, err = kust.NewCopier(yaml.NewScalarRNode(*r.SourceValue), nil)
		return from, true, err
	}
	if from.item, err = w.findSource(step, set, r); from.item == nil {
		return from, false, err
	}
	field := r.SourceField(from.item.Resource)
	if err := w.checkFeed(r, from.item, field); err != nil {
		return from, false, err
	}
	if field == nil {
		w.log.Missed(step.Visit, diag.Errorf(r.Pos, "the replacement's source, %s, has no field %s", from.item.ID(), r.Source.FieldPath).
			WithNote("%s: defines it", from.item.Pos).WithHint("correct the source's fieldPath"))
		return from, false, nil
	}
	step.Detail = "from " + from.item.ID().String() + " " + r.Source.FieldPath
	if value.HoldsSecret(value.Get(from.item.History.Latest(), "metadata", "name")) {
		step.Detail = "from a " + from.item.Current().Kind
	}
	read := tracedValue(from.item, field)
	step.Reads = step.Reads.And(trace.Values(read))
	from.isSecret = value.HoldsSecret(read) || secret.IsPayload(from.item.Current().Kind, utils.SmarterPathSplitter(r.Source.FieldPath, "."))
	from.tracksSides = r.Source.FieldPath != "metadata.name" && r.Source.FieldPath != "metadata.namespace"
	options := r.Source.Options
	if from.isPlaceholder = isPlaceholder(field); from.isPlaceholder {
		options = nil // it stands for whichever part of its value is cut out
	}
	if from.Copier, err = kust.NewCopier(field, options); err != nil {
		problem := diag.Errorf(r.Pos, "the replacement fails: %s", w.log.Scrub(err)).WithHint("correct the source's options")
		return from, false, resset.WithItems(problem, []*resset.Item{from.item})
	}
	w.notePart(field, options)
	return from, true, nil
}

// notePart records the part that a replacement cuts out of a secret, which a message could else show.
func (w *walk) notePart(field *yaml.RNode, options *types.FieldOptions) {
	if options != nil && options.Delimiter != "" && w.log.Secrets.Reveals(field.YNode().Value) {
		w.log.Secrets.Add(strings.Split(field.YNode().Value, options.Delimiter)[options.Index])
	}
}

// findSource returns nil if there is not exactly one.
func (w *walk) findSource(step *trace.Step, set *resset.Set, r resolved.Replacement) (*resset.Item, error) {
	sources := sourcesOf(set, r.Source.ResId)
	if len(sources) == 1 {
		return sources[0], nil
	}
	if len(sources) > 1 {
		return nil, resset.WithItems(diag.Errorf(r.Pos, "multiple matches for the replacement's source, %s", r.SourceName()), sources).
			WithHint("add the present name or the namespace of one of them")
	}
	pos := r.Pos
	if step.Config == nil && w.log.Incomplete[step.Visit.Includer()] { // so that a source of many has one warning
		pos = step.Visit.Layer.File.Pos("replacements")
	}
	w.log.Missed(step.Visit, diag.Errorf(pos, "nothing selected by the replacement's source, %s", r.SourceName()).
		WithHint("correct the name; the resource must be in or below this layer"))
	return nil, nil
}

func (w *walk) copyInto(step *trace.Step, set *resset.Set, item *resset.Item, target *types.TargetSelector, from source) error {
	changed := w.watchChanges([]*resset.Item{item})
	if err := from.Into(&item.RNode, target); err != nil {
		if aimsIntoPlaceholder(target, item) {
			w.log.Warn(diag.Errorf(step.Pos, "a keyless build leaves out this replacement, which writes into an encrypted file").Because(resolved.ErrLeftOut))
			return nil
		}
		return diag.Errorf(step.Pos, "the replacement fails on %s: %s", item.ID(), w.log.Scrub(err)).
			WithNote("%s: defines it", item.Pos).WithHint("correct its field paths, or give the target `options: {create: true}`")
	}
	if from.tracksSides {
		w.joiner.NoteCopy([]*resset.Item{from.item}, changed(), step.Pos)
	}
	if from.isPlaceholder {
		keepPlaceholdersText(item.YNode())
	}
	set.Changed(item, step, nil)
	w.log.CopiedSecret = w.log.CopiedSecret || from.isSecret
	return nil
}

func sourcesOf(set *resset.Set, selector resid.ResId) []*resset.Item {
	fits := func(id resid.ResId) bool { return withoutScope(id).IsSelectedBy(selector) }
	if selector.Name != "" {
		return set.EverNamed(selector.Name, fits)
	}
	return slices.DeleteFunc(slices.Clone(set.Items()), func(item *resset.Item) bool { return !item.Had(fits) })
}

// tracedValue returns a field of a resource with its secrets marked, or nil in a build with no trace.
func tracedValue(item *resset.Item, field *yaml.RNode) value.Value {
	if item.History == nil || field == nil {
		return nil
	}
	secrets := item.History.Secrets()
	traced, _ := value.Updater{Stamp: func(c value.Change) value.Scalar { // reads the field as the history did
		s := value.Scalar{Value: c.Value}
		isBlankOfSecret := s.Text() == "" && item.Current().Kind == datamap.Secret // its key may be the value
		s.Secret = secrets[s.Text()] || isBlankOfSecret
		return s
	}}.Update(nil, field.YNode())
	return traced
}

// checkFeed is for a replacement that also reaches a config. When phase one asks for its source, it
// notes the answer. In a build, it fails if a plugin has changed the source since.
func (w *walk) checkFeed(r resolved.Replacement, source *resset.Item, field *yaml.RNode) error {
	switch {
	case r.Feed == nil:
	case w.sources != nil:
		w.sources[r.Feed] = request.Source{ID: source.ID(), Field: field.Copy(), IsSecret: value.HoldsSecret(tracedValue(source, field))}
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
