package assemble

import (
	"encoding/json"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"kgen/internal/jsonptr"
	"kgen/internal/resolved"
	"kgen/internal/trace"
	"kgen/phase2/internal/resset"
)

// assignment is a --set, by its place among them.
type assignment int

// withAssignments adds --set to the top layer's steps. It comes before the replacements, so that
// they copy the new value, and again after them and the transformers, so that it has the last word.
func withAssignments(v *resolved.Visit, steps []*step) []*step {
	var first, again []*step
	for i, a := range v.Assignments {
		s := &step{Step: trace.Step{Action: trace.Assignment, Pos: a.Pos(), Visit: v}, transformer: assignment(i)}
		first = append(first, s)
		appendsToIt := func(later resolved.Assignment) bool {
			return slices.Contains(later.Pointer, "-") && later.Kind == a.Kind && slices.Equal(a.Pointer, later.Pointer[:min(len(a.Pointer), len(later.Pointer))])
		}
		if !slices.ContainsFunc(v.Assignments[i:], appendsToIt) {
			again = append(again, s)
		}
	}
	late := slices.IndexFunc(steps, func(s *step) bool {
		_, replaces := s.transformer.(replacements)
		return replaces || s.Config != nil
	})
	if late < 0 {
		return append(steps, first...)
	}
	all := slices.Concat(steps[:late], first, steps[late:late+1])
	for _, s := range steps[late+1:] {
		if _, replaces := s.transformer.(replacements); replaces { // a transformer may have given the name that it asks for
			all = append(all, again...)
		}
		all = append(all, s)
	}
	return append(all, again...)
}

func (index assignment) transform(w *walk, s *step, set *resset.Set) error {
	a := s.Visit.Assignments[index]
	if w.assignedTo[index] == nil {
		w.assignedTo[index] = map[*resset.Item]bool{}
	}
	for _, item := range set.Items() {
		if item.Current().Kind != a.Kind || a.Name != "" && !item.Had(func(id resid.ResId) bool { return id.Name == a.Name }) {
			continue
		}
		patcher, err := patcherFor(item, true, jsonptr.Options{})
		if err != nil {
			return notData(s.Pos, item)
		}
		if doc, _ := jsonptr.Decode(patcher.Doc); w.assignedTo[index][item] {
			if places, _ := a.Pointer.Find(doc); len(places) == 0 { // it has changed the key by which it picks an item
				continue
			}
		}
		w.assignedTo[index][item] = true
		ops, err := patcher.Set(a.Pointer, a.Value)
		if err == nil && len(ops) > 0 {
			text, _ := json.Marshal(ops) // they were JSON before
			err = applyOps(item, text, true)
		}
		if err != nil {
			w.log.Problem(s.Visit, a.Failed(item.ID(), err))
			continue
		}
		set.Changed(item, &s.Step, nil)
	}
	return nil
}
