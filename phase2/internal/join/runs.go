package join

import (
	"cmp"
	"slices"

	"sigs.k8s.io/kustomize/api/resource"

	"kgen/internal/diag"
	"kgen/internal/layer"
	"kgen/internal/merge"
	"kgen/internal/resolved"
	"kgen/internal/value"
	"kgen/phase2/internal/generate"
	"kgen/phase2/internal/resset"
)

// runs holds a diamond to this rule: when the outputs of two copies of a generator end as one
// resource, every value in the build that came from that generator comes from one run, with both
// sides' overrides.
//
// Phase one lets copies share a run where it expects their outputs to meet. Where they ran apart and
// meet all the same, one run is outdone by the other, and must leave nothing behind.
type runs struct {
	copies  map[resolved.Declaration][]*resolved.Config // of the generators that two sides have
	outputs map[*resolved.Config][]*resource.Resource   // by runner

	copiedFrom map[*resolved.Config]bool // runners
	merged     map[*resolved.Config]bool // copies whose output met that of another copy with the same run
	verdicts   map[[2]*resolved.Config]*resolved.Config
	outdone    map[*resolved.Config]meeting // by runner
	compared   map[[2]*resolved.Visit]bool
	problems   []error
}

// use says that a resource holds values from a copy of a generator.
type use struct {
	config *resolved.Config
	// copiedAt is the step that brought them. It is zero if the resource is the generator's own output.
	copiedAt diag.Pos
}

// meeting is a place at which the outputs of two runs became one.
type meeting struct {
	winner, loser *resolved.Config
	pos           diag.Pos
}

func newRuns(root *resolved.Visit, shared SharedLayers, generated *generate.Batch) *runs {
	r := &runs{
		copies: map[resolved.Declaration][]*resolved.Config{}, outputs: map[*resolved.Config][]*resource.Resource{},
		copiedFrom: map[*resolved.Config]bool{}, merged: map[*resolved.Config]bool{}, verdicts: map[[2]*resolved.Config]*resolved.Config{},
		outdone: map[*resolved.Config]meeting{}, compared: map[[2]*resolved.Visit]bool{},
	}
	for v := range root.All() {
		for _, c := range slices.Concat(v.Configs[layer.Generator], v.Deleted) {
			if shared[v.Layer] != nil || c.Apart != nil {
				r.copies[c.Declaration] = append(r.copies[c.Declaration], c)
			}
		}
		for _, g := range generated.Generators[v] {
			r.outputs[g.Runner()] = g.Resources
		}
	}
	return r
}

func (l *lineage) addUses(uses ...*use) {
	for _, u := range uses {
		if !slices.Contains(l.uses, u) {
			l.uses = append(l.uses, u)
		}
	}
}

func (j *Joiner) noteOutput(item *resset.Item, c *resolved.Config) {
	if j.runs.copies[c.Declaration] != nil {
		j.lineageOf(item).addUses(&use{config: c})
	}
}

// NoteCopy records that a step at pos may have copied values of some resources into others.
func (j *Joiner) NoteCopy(from, into []*resset.Item, pos diag.Pos) {
	if len(into) == 0 {
		return
	}
	var uses []*use
	for _, item := range from {
		if l := j.lineages[item]; l != nil {
			for _, u := range l.uses {
				if !slices.ContainsFunc(uses, func(other *use) bool { return other.config.Runner() == u.config.Runner() }) {
					uses, j.runs.copiedFrom[u.config.Runner()] = append(uses, &use{u.config, pos}), true
				}
			}
		}
	}
	for _, item := range into {
		if len(uses) > 0 {
			j.lineageOf(item).addUses(uses...)
		}
	}
}

// dropOverwrittenUses is for a merge that may have left nothing of held's own.
func (j *Joiner) dropOverwrittenUses(held, next *resset.Item) {
	if l := j.lineages[held]; l != nil && len(l.uses) > 0 && sameContent(held.Resource, next.Resource) {
		l.uses = nil
	}
}

// WatchesCopies reports whether NoteCopy has anything to record.
func (j *Joiner) WatchesCopies() bool { return len(j.runs.copies) > 0 }

// winner returns the run that has all the overrides of the other, or nil if neither has.
func (r *runs) winner(a, b *resolved.Config) *resolved.Config {
	if verdict, known := r.verdicts[[2]*resolved.Config{a, b}]; known {
		return verdict
	}
	covers := func(a, b *resolved.Config) bool {
		return a.Dir == b.Dir && value.Equal(a.Value, b.Value) || !slices.ContainsFunc(b.Overrides, func(pos diag.Pos) bool { return !slices.Contains(a.Overrides, pos) })
	}
	var verdict *resolved.Config
	switch first, second := covers(a, b), covers(b, a); {
	case first && second && !value.Equal(a.Value, b.Value):
	case first && second && r.copiedFrom[b] && !r.copiedFrom[a], second && !first:
		verdict = b
	case first:
		verdict = a
	}
	r.verdicts[[2]*resolved.Config{a, b}], r.verdicts[[2]*resolved.Config{b, a}] = verdict, verdict
	return verdict
}

// differ reports whether two runs made different resources.
func (r *runs) differ(a, b *resolved.Config) bool {
	return a != b && !slices.EqualFunc(r.outputs[a], r.outputs[b], sameContent)
}

func sameContent(a, b *resource.Resource) bool {
	first, _ := merge.Content(a) // printing reports a broken one
	second, _ := merge.Content(b)
	return merge.Same(first, second)
}

// meet judges the runs whose outputs are about to become one resource. ours and theirs may be nil.
func (r *runs) meet(held, next *lineage, ours, theirs *ancestor, pos diag.Pos) {
	if held == nil || next == nil {
		return
	}
	if ours != nil && ours.class == namespaced {
		r.meetSilentRuns(ours.visit, theirs.visit, pos)
	}
	for _, b := range next.uses {
		for _, a := range held.uses {
			switch {
			case a.copiedAt != diag.Pos{} || b.copiedAt != diag.Pos{} || a.config.Declaration != b.config.Declaration:
			case a.config.Runner() == b.config.Runner():
				r.merged[a.config], r.merged[b.config] = true, true
			case ours != nil && ours.class != namespaced && merge.Same(ours.content, theirs.content):
				// Two releases of a chart may both bring its CRDs.
			default:
				r.judge(a.config, b.config, pos)
			}
		}
	}
}

// meetSilentRuns is for a generator that one side deleted or switched off, so that no output of it
// meets the other side's. The rest of their shared layer shows that it would have.
func (r *runs) meetSilentRuns(first, second *resolved.Visit, pos diag.Pos) {
	if len(r.copies) == 0 || r.compared[[2]*resolved.Visit{first, second}] {
		return
	}
	r.compared[[2]*resolved.Visit{first, second}] = true
	for v := range second.All() {
		for _, b := range slices.Concat(v.Configs[layer.Generator], v.Deleted) {
			for _, a := range r.copiesIn(first, b) {
				if (len(r.outputs[a.Runner()]) == 0) != (len(r.outputs[b.Runner()]) == 0) {
					r.judge(a, b, pos)
				}
			}
		}
	}
}

// copiesIn returns the copies of c in or below a visit that have another run.
func (r *runs) copiesIn(top *resolved.Visit, c *resolved.Config) (found []*resolved.Config) {
	if c.Leader != nil && c.Apart == nil {
		return nil // every copy that it can meet shares its run
	}
	for _, other := range r.copies[c.Declaration] {
		for v := other.Visit; v != nil && other.Runner() != c.Runner(); v = v.Parent {
			if v == top {
				found = append(found, other)
			}
		}
	}
	return found
}

func (r *runs) judge(a, b *resolved.Config, pos diag.Pos) {
	if !r.differ(a.Runner(), b.Runner()) {
		return
	}
	switch r.winner(a.Runner(), b.Runner()) {
	case a.Runner():
		r.outdone[b.Runner()] = meeting{a, b, pos}
	case b.Runner():
		r.outdone[a.Runner()] = meeting{b, a, pos}
	default:
		r.problems = append(r.problems, meeting{a, b, pos}.errorf("and neither run has both sides' overrides"))
	}
}

// whoseCounts reports, for two versions of a shared layer's resource, whether each was made with
// something that the other lacks: an override, or the run that stands for both.
func (r *runs) whoseCounts(ours, theirs *ancestor) (oursCounts, theirsCounts bool) {
	compare := func(uses []*use, other *resolved.Visit) (mine, yours bool) {
		for _, u := range uses {
			for _, twin := range r.copiesIn(other, u.config) {
				if own := u.config.Runner(); r.differ(own, twin.Runner()) {
					winner := r.winner(own, twin.Runner())
					mine, yours = mine || winner != twin.Runner(), yours || winner != own
				}
			}
		}
		return mine, yours
	}
	oursCounts, theirsCounts = compare(ours.uses, theirs.visit)
	alsoTheirs, alsoOurs := compare(theirs.uses, ours.visit)
	oursCounts, theirsCounts = oursCounts || alsoOurs, theirsCounts || alsoTheirs
	if merge.Same(ours.content, theirs.content) {
		return oursCounts, theirsCounts && !oursCounts
	}
	return oursCounts || overridesMore(ours.visit, theirs.visit), theirsCounts || overridesMore(theirs.visit, ours.visit)
}

// overridesMore reports whether a's transformers were changed in a place in which b's were not.
func overridesMore(a, b *resolved.Visit) bool {
	places := func(top *resolved.Visit) (all []diag.Pos) {
		for v := range top.All() {
			for _, c := range slices.Concat(v.Configs[layer.Transformer], v.Deleted) {
				if c.Role == layer.Transformer {
					all = append(all, c.Overrides...)
				}
			}
		}
		return all
	}
	common := places(b)
	return slices.ContainsFunc(places(a), func(pos diag.Pos) bool { return !slices.Contains(common, pos) })
}

// CheckRuns holds the finished resources to the rule.
func (j *Joiner) CheckRuns(root *resolved.Visit, items []*resset.Item) {
	r := j.runs
	present := map[*resolved.Config]*resset.Item{}
	var survivors []*resolved.Config
	for _, item := range items {
		if j.lineages[item] == nil {
			continue
		}
		for _, u := range j.lineages[item].uses {
			if m, lost := r.outdone[u.config.Runner()]; lost {
				problem := m.errorf("but %s still has values from the run of %s", item.ID(), sideOf(m.loser, m.winner))
				if u.copiedAt != (diag.Pos{}) {
					problem = problem.WithNote("%s: may have copied them", u.copiedAt)
				}
				r.problems = append(r.problems, problem)
			}
			if u.copiedAt == (diag.Pos{}) && present[u.config] == nil {
				present[u.config], survivors = item, append(survivors, u.config)
			}
		}
	}
	for _, c := range survivors {
		if !c.Borrows || r.merged[c] {
			continue
		}
		if i := slices.IndexFunc(survivors, func(other *resolved.Config) bool { return other != c && other.Runner() == c.Runner() }); i >= 0 {
			other := survivors[i]
			r.problems = append(r.problems, diag.Errorf(c.Pos, "%s and %s share one run of %s with both sides' overrides, but its outputs end as different resources", sideOf(c, other), sideOf(other, c), c.ID).
				WithNote("%s and %s", present[c].ID(), present[other].ID()).
				WithHint("give the sides different prefixes or namespaces, so that each runs its own config"))
			break
		}
	}
	for _, problem := range r.problems {
		j.log.Problem(root, problem)
	}
}

// sideOf names the side through which c is reached, and other is not.
func sideOf(c, other *resolved.Config) string {
	side, _, meet := resolved.Sides(c.Visit, other.Visit)
	return cmp.Or(side, meet).Layer.Name(".")
}

func (m meeting) errorf(format string, args ...any) *diag.Error {
	problem := diag.Errorf(m.pos, "%s and %s each have their own run of %s, whose outputs end as one, "+format,
		append([]any{sideOf(m.winner, m.loser), sideOf(m.loser, m.winner), m.winner.ID}, args...)...).
		WithNote("%s: declares it", m.winner.Pos)
	overrides := slices.Concat(m.winner.Overrides, m.loser.Overrides)
	for i, pos := range overrides {
		if !slices.Contains(overrides[:i], pos) {
			problem = problem.WithNote("%s: overrides its config", pos)
		}
	}
	const aboveBoth = "make the overrides in the kustomization that joins the sides"
	if apart := cmp.Or(m.loser.Apart, m.winner.Apart); apart != nil && apart.Hint != "" {
		return problem.WithNote("they run apart because %s", apart.Reason).WithHint("%s; or %s", apart.Hint, aboveBoth)
	}
	return problem.WithHint("give both sides the same namespace, prefix and suffix, so that they share a run; or keep their outputs apart")
}
