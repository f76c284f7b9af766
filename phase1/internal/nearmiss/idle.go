package nearmiss

import (
	"slices"
	"strings"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/jsonptr"
	"kgen/internal/layer"
	"kgen/internal/trace"
	"kgen/phase1/internal/config"
)

// emptyFile is for a file that could have overridden one of configs.
func (r *Report) emptyFile(file files.Text, configs []*config.Config) {
	if below := notDeleted(configs); len(below) > 0 && file.Start.File != "" {
		r.warn(config.List(diag.Errorf(file.Start, "the file is empty, so it overrides no config"), below).
			WithHint("fill it, or remove it from the kustomization"))
	}
}

// emptyEntry takes a file of configs, or a directory of such files.
func (r *Report) emptyEntry(e layer.Entry, configs []*config.Config) {
	if e.Layer != nil {
		for _, inner := range e.Layer.Resources {
			r.emptyEntry(inner, configs)
		}
	} else if docs, _ := e.Documents(); len(docs) == 0 && !e.Inline {
		r.emptyFile(e.Text, configs)
	}
}

func (r *Report) emptyPatch(p *layer.Patch, configs []*config.Config) {
	if p.IsEmpty() && p.Text.Start.File != p.Pos.File {
		r.emptyFile(p.Text, configs)
	}
}

// idlePatch finds the patches that look like overrides and can change nothing.
func (r *Report) idlePatch(use Patch) {
	p := use.ForResources.Patch
	r.emptyPatch(p, use.Reach)
	targetsKustomization := p.Target != nil && p.Target.Kind == "Kustomization"
	opAtCharts := func(op jsonptr.Op) bool {
		return targetsKustomization && strings.HasPrefix(op.Path+"/", "/helmCharts/")
	}
	docAtCharts := func(doc files.Document) bool {
		isForKustomization := targetsKustomization || doc.Node.GetKind() == "Kustomization"
		return isForKustomization && doc.Node.Field("helmCharts") != nil
	}
	if slices.ContainsFunc(p.Ops, opAtCharts) || slices.ContainsFunc(p.Docs, docAtCharts) {
		r.warn(diag.Errorf(p.Pos, "a patch cannot change a kustomization file, so this one reaches no chart").
			WithHint("aim it at the kind HelmChartInflationGenerator, with paths such as /valuesInline/size, as `kgen plan` shows them"))
	}
}

// inDirectory looks at the patches inside a directory of configs, where those are ordinary resources.
func (r *Report) inDirectory(d Directory) {
	for i, history := range d.Histories {
		if history == nil {
			continue
		}
		for j, next := range history.Revisions[1:] {
			if next.Step.Patch != nil && len(next.Step.Patch.Docs) > 0 {
				r.misspeltKeys(d.Configs[i].ID(), history.Revisions[j].Value, next.Value)
			}
		}
	}
	for l := range d.Layer.Below() {
		for _, p := range l.Patches {
			r.emptyPatch(p, d.Configs)
		}
	}
	r.idleSteps(d.Steps, d.Configs)
}

// idleSteps finds the patches in a directory that are aimed at a config's kind, and never select one.
func (r *Report) idleSteps(steps []*trace.Step, configs []*config.Config) {
	selects := map[*layer.Patch]bool{}
	for _, step := range steps {
		if step.Patch != nil && step.Selected > 0 {
			selects[step.Patch.Patch] = true
		}
	}
	for _, step := range steps {
		p := step.Patch
		if p == nil || p.Target == nil || p.Conditional() || selects[p.Patch] {
			continue
		}
		near := config.Filter(configs, func(c *config.Config) bool { return strings.EqualFold(c.ID().Kind, p.Target.Kind) })
		if len(near) > 0 {
			r.warn(config.List(diag.Errorf(p.Pos, "the patch's target selects no %s config in or below this layer",
				p.Target.Kind), near).
				WithHint("correct the target"))
		}
	}
}
