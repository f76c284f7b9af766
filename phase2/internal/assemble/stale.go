package assemble

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/kfile"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/trace"
	"kgen/internal/value"
)

// staleness is an early copy whose target still has a value that its source has lost.
type staleness struct {
	problem    *diag.Error
	isInConfig bool
	changes    []*trace.Step // of the source since the copy, the last first
}

func (w *walk) noteStaleCopies() {
	for _, c := range w.copies {
		if stale := w.staleness(c); stale != nil {
			w.trace.StaleCopies = append(w.trace.StaleCopies, stale.problem)
		}
	}
}

// staleness returns nil for a copy that is sound, and in a build with no trace.
func (w *walk) staleness(c *copying) *staleness {
	hasChanged := c.read != nil && c.final != nil && c.read.text != c.final.text
	isReported := w.joiner.StaleCopies[c.Pos]
	if c.Timing != layer.Early || !hasChanged || isReported {
		return nil
	}
	target, isInConfig := c.staleTarget()
	changes := c.changesOfSource()
	if target == (layer.ID{}) || len(changes) == 0 {
		return nil
	}
	problem := diag.Errorf(c.Pos, "this copies %s of %s before its last change, so %s keeps the old value",
		c.Source.FieldPath, c.sourceID, target)
	for _, step := range slices.Backward(changes) {
		problem = problem.WithNote("%s: changes it (%s)", step.Pos, step.Action)
	}
	problem = problem.WithHint("give the replacement `late: true` to copy the final value, or `late: false` if the early one is meant")
	return &staleness{problem, isInConfig, changes}
}

// staleTarget returns a config or a printed resource that has the old value, or the zero ID.
func (c *copying) staleTarget() (id layer.ID, isConfig bool) {
	if c.Feed != nil {
		for _, config := range c.Feed.Into {
			document := yaml.NewRNode(value.Annotated(config.Value))
			if slices.ContainsFunc(config.Targets, func(target *kust.Target) bool { return c.isStaleIn(document, target) }) {
				return config.ID, true
			}
		}
	}
	for _, into := range c.survivors {
		if !kust.IsLocalConfig(&into.item.RNode) && c.isStaleIn(&into.item.RNode, into.target) {
			return into.item.ID(), false
		}
	}
	return layer.ID{}, false
}

// isStaleIn is false if something has since written the target, or renamed it along with the source.
func (c *copying) isStaleIn(document *yaml.RNode, target *kust.Target) bool {
	fields := target.FieldsIn(document)
	if c.read.field.YNode().Kind != yaml.ScalarNode {
		return slices.ContainsFunc(fields, func(field kust.Field) bool { return layer.TextOf(field.RNode) == c.read.text })
	}
	earlier, earlierErr := kust.NewCopier(c.read.field, c.Source.Options)
	later, laterErr := kust.NewCopier(c.final.field, c.Source.Options)
	if earlierErr != nil || laterErr != nil || earlier.Text() == later.Text() {
		return false
	}
	old, now := earlier.Text(), later.Text()
	return slices.ContainsFunc(fields, func(field kust.Field) bool {
		text := field.YNode().Value
		if !field.IsPart {
			return text == old
		}
		hasNewValue := strings.Contains(text, now) && !strings.Contains(old, now)
		return strings.Contains(text, old) && !hasNewValue
	})
}

// changesOfSource goes back through the source's history to the value that was copied.
func (c *copying) changesOfSource() (changes []*trace.Step) {
	revisions := c.source.Survivor().History.Revisions
	textAt := func(i int) string {
		return layer.TextOf(c.SourceField(&resource.Resource{RNode: *yaml.NewRNode(value.Annotated(revisions[i].Value))}))
	}
	var lastJoin *trace.Step
	later := textAt(len(revisions) - 1)
	for i := len(revisions) - 1; i > 0 && later != c.read.text; i-- {
		earlier := textAt(i - 1)
		if earlier != later {
			changes = append(changes, revisions[i].Step)
		}
		if revisions[i].Joined != nil {
			lastJoin = cmp.Or(lastJoin, revisions[i].Step)
		}
		later = earlier
	}
	if later != c.read.text && lastJoin != nil { // the value was in a resource that was merged into this one
		return []*trace.Step{lastJoin}
	}
	return changes
}

// isOverride reports whether a step is a patch, a merge or a --set.
func isOverride(step *trace.Step) bool {
	return slices.Contains([]string{trace.Patch, trace.Merge, trace.Assignment, string(kfile.Replace)}, step.Action)
}
