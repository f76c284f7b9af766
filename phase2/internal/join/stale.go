package join

import (
	"slices"

	"kgen/internal/diag"
	"kgen/internal/layer"
	"kgen/phase2/internal/resset"
)

// copied is a value that a replacement took from a resource.
type copied struct {
	by   layer.Replacement
	text string
}

func (c copied) isCurrent(source *resset.Item) bool {
	return layer.TextOf(c.by.SourceField(source.Resource)) == c.text
}

func (c copied) isBySameReplacement(other copied) bool { return c.by.Source == other.by.Source }

// NoteSource records what a replacement has taken from a resource of a shared layer.
func (j *Joiner) NoteSource(source *resset.Item, r layer.Replacement) {
	if l := j.lineages[source]; len(l.allAncestors()) > 0 {
		l.copied = append(l.copied, copied{r, layer.TextOf(r.SourceField(source.Resource))})
	}
}

// copiedByOneSide returns the copies that are right so far, and that the other side has not made too.
func (j *Joiner) copiedByOneSide(held, next *resset.Item) (all []copied) {
	for _, sides := range [][2]*resset.Item{{held, next}, {next, held}} {
		for _, c := range j.lineageOf(sides[0]).copied {
			if !slices.ContainsFunc(j.lineageOf(sides[1]).copied, c.isBySameReplacement) && c.isCurrent(sides[0]) {
				all = append(all, c)
			}
		}
	}
	return all
}

// warnOfStaleCopies finds a value that one side has copied elsewhere, and the other has changed.
func (j *Joiner) warnOfStaleCopies(merged *resset.Item, copies []copied, pos diag.Pos) {
	for _, c := range copies {
		if !c.isCurrent(merged) {
			j.log.Warn(diag.Errorf(c.by.Pos, "this copies %s of %s before another side changes it, so the copy keeps the old value", c.by.Source.FieldPath, merged.ID()).
				WithNote("%s: joins the sides", pos).WithHint("move the replacement into the kustomization that joins the sides"))
		}
	}
}
