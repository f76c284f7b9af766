package phase1

import (
	"fmt"
	"slices"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/layer"
	"kgen/internal/value"
	"kgen/phase1/internal/paths"
)

// configIndex is the configs that one layer can change. It finds them by name, so that a layer which
// overrides many does not search them all for each.
type configIndex struct {
	all    []*config
	byName map[string][]*config // nil until needed
}

func (x *configIndex) named(name string) []*config {
	if x.byName == nil {
		x.byName = map[string][]*config{}
		for _, c := range x.all {
			x.byName[c.id().Name] = append(x.byName[c.id().Name], c)
		}
	}
	return x.byName[name]
}

// forgetNames is for after a change that may have renamed a config.
func (x *configIndex) forgetNames() { x.byName = nil }

func withID(configs []*config, id layer.ID) (found []*config) {
	for _, c := range configs {
		if !c.deleted() && c.id().Key() == id.Key() {
			found = append(found, c)
		}
	}
	return found
}

// belowBase narrows candidates to those that kgen/base picks: the ones declared in or below its
// directory, or reached through it.
func belowBase(writer *layer.Layer, upper value.Map, candidates []*config) ([]*config, error) {
	base, ok := annotation(upper, baseAnnotation)
	if !ok || len(candidates) == 0 {
		return candidates, nil
	}
	dir, _, _ := writer.Disk.Resolve(writer.Join(base.Text()))
	isBelow := func(c *config) bool {
		for v := c.visit; v != nil; v = v.Parent {
			if v.Layer.Dir == dir || v.Entry.Remote && v.Entry.Path == base.Text() {
				return true
			}
		}
		return files.Within(c.visit.Layer.Dir, dir)
	}
	picked := slices.DeleteFunc(slices.Clone(candidates), func(c *config) bool {
		return !isBelow(c) && !slices.ContainsFunc(c.followers, isBelow)
	})
	if len(picked) == 0 {
		problem := diag.Errorf(base.Pos, "no %s is declared in or below %s", paths.IDOf(upper), writer.Name(base.Text())).
			WithHint("%s is a directory, relative to the kustomization", baseAnnotation)
		return nil, listConfigs(problem, candidates)
	}
	return picked, nil
}

// fromOneFile refuses a change that fits unrelated configs. Copies of one, reached by several
// paths, all take it.
func fromOneFile(pos diag.Pos, what string, fitting []*config) error {
	var places []diag.Pos
	for _, c := range fitting {
		if !slices.Contains(places, c.pos()) {
			places = append(places, c.pos())
		}
	}
	if len(places) < 2 {
		return nil
	}
	problem := diag.Errorf(pos, "%s fits %d different configs", what, len(places))
	for _, place := range places {
		problem = problem.WithNote("%s: declares one", place)
	}
	return problem.WithHint("choose one with the annotation `%s: <dir>`", baseAnnotation)
}

// listConfigs notes the configs that a change may have been meant for.
func listConfigs(problem *diag.Error, configs []*config) *diag.Error {
	const most = 5
	for _, c := range configs {
		note := fmt.Sprintf("%s: declares %s, apiVersion %s", c.pos(), c.id(), c.id().APIVersion)
		if c.deleted() {
			note += fmt.Sprintf(", which %s deletes", c.latest().pos)
		}
		if len(problem.Notes) < most && !slices.Contains(problem.Notes, note) {
			problem = problem.WithNote("%s", note)
		}
	}
	return problem
}
