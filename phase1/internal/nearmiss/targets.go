package nearmiss

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/selector"
	"kgen/internal/value"
	"kgen/phase1/internal/config"
	"kgen/phase1/internal/sharing"
)

// nearlySelected finds the configs that a patch's target seems to mean, but lacks the literal kind of.
func (r *Report) nearlySelected(use Patch) {
	p := use.ForResources.Patch
	if p.Target == nil {
		return
	}
	for _, c := range notDeleted(use.Reach) {
		if why := nearlySelects(p.Target, p.Docs, c); why != "" {
			problem := diag.Errorf(p.Pos, "the patch does not reach the %s %s: %s", c.Role, c.ID(), why)
			r.warn(config.List(problem, []*config.Config{c}).
				WithHint("write `kind: %s` in the target, or the kind of the resource that it is for", c.ID().Kind))
		}
	}
}

// idleTargets finds the targets of replacements that seem meant for a config, and select none.
func (r *Report) idleTargets(replacements []Replacement) {
	// A Component's target may be for only one of its apps, so one use in any visit is enough.
	type writtenTarget struct {
		pos      diag.Pos
		selector types.Selector
	}
	usedInComponent := map[writtenTarget]bool{}
	for _, use := range replacements {
		for _, target := range use.Targets {
			if use.Visit.Layer.IsComponent() && use.reachesConfig(target) {
				usedInComponent[writtenTarget{use.Pos, *target.Select}] = true
			}
		}
	}
	for _, use := range replacements {
		for _, target := range use.Targets {
			if usedInComponent[writtenTarget{use.Pos, *target.Select}] || use.reachesConfig(target) {
				continue
			}
			near, why := nearTarget(target, notDeleted(use.Reach))
			if len(near) > 0 && len(use.Visit.ResourcesInFiles(target.Select.Kind)) == 0 {
				problem := diag.Errorf(use.Pos, "the replacement's target reaches no config: %s", why)
				r.warn(config.List(problem, near).WithHint("give it the config's kind, spelt out, and its name"))
			}
		}
	}
}

// reachesConfig is also true of a target whose configs are all rejected, or deleted.
func (use Replacement) reachesConfig(target *kust.Target) bool {
	if slices.ContainsFunc(use.Aims, func(aim config.Aim) bool { return slices.Contains(aim.Targets, target) }) {
		return true
	}
	ofItsKind := config.Filter(use.Reach, func(c *config.Config) bool { return c.ID().Kind == target.Select.Kind })
	if len(ofItsKind) == 0 {
		return false
	}
	by, _ := selector.ForPatch(target.Select) // it compiled when it was read
	selected, _ := config.Select(ofItsKind, by)
	return len(selected) > 0 || slices.ContainsFunc(ofItsKind, (*config.Config).Deleted)
}

func nearTarget(target *kust.Target, configs []*config.Config) (near []*config.Config, why string) {
	why = "it selects none of that kind"
	for _, c := range configs {
		namesItsField := slices.ContainsFunc(target.FieldPaths, func(path string) bool { return hasOwnField(c, path) })
		isForItsOutput := target.Select.Kind == "" && !namesItsField
		if c.ID().IsKubernetes() || isForItsOutput {
			continue
		}
		reason := nearlySelects(target.Select, nil, c)
		if reason != "" || target.Select.Kind == c.ID().Kind {
			near = append(near, c)
			why = cmp.Or(reason, why)
		}
	}
	return near, why
}

// hasOwnField reports whether a replacement's path names a field that the config has, and not every resource.
func hasOwnField(c *config.Config, path string) bool {
	steps := strings.Split(path, ".")
	return steps[0] != "metadata" && !sharing.IsID(steps) && value.Get(c.Value(), steps...) != nil
}

// nearlySelects says why a target that lacks a config's literal kind seems meant for it, or "".
// docs are those of a strategic merge patch.
func nearlySelects(target *types.Selector, docs []files.Document, c *config.Config) string {
	kind, id := target.Kind, c.ID()
	bodyNamesIt := len(docs) > 0 && layer.IDOf(docs[0].Node) == id
	switch {
	case kind == id.Kind:
	case kind == "" && c.IsChart() && !bodyNamesIt:
		// A chart's resources are usually named after it.
	case kind == "" && (target.Name == id.Name || bodyNamesIt):
		return "it has that config's name, but no kind in its target"
	case strings.EqualFold(kind, id.Kind):
		return "the kind in its target has another letter case"
	case target.Name == id.Name && similar(kind, id.Kind):
		return "it has that config's name, but the kind in its target is spelt differently"
	case kind != regexp.QuoteMeta(kind):
		pattern, err := types.NewSelectorRegex(&types.Selector{ResId: resid.ResId{Gvk: resid.Gvk{Kind: kind}}})
		singlesItOut := err == nil && pattern.MatchGvk(id.Gvk()) && !pattern.MatchGvk(resid.Gvk{Kind: "AnyKindAtAll"})
		if singlesItOut && !id.IsKubernetes() {
			return "the kind in its target is a pattern"
		}
	}
	return ""
}

// similar allows a slip of the finger, but not the resource that a plugin is named after.
func similar(a, b string) bool {
	return max(len(a), len(b))-min(len(a), len(b)) <= 1 && levenshtein.ComputeDistance(a, b) <= min(2, len(a)/2)
}
