package phase1

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
)

// finishConfig settles where a config runs and what its paths mean, and adds it to its visit.
func (r *resolver) finishConfig(c *config) error {
	c.visit.Overrides = append(c.visit.Overrides, c.overrides()...)
	c.visit.Rewritten[c.role] = c.visit.Rewritten[c.role] || len(c.history) > 1
	if c.deleted() {
		r.plan.removed[c.visit] = append(r.plan.removed[c.visit],
			fmt.Sprintf("%s %s at %s, deleted at %s", c.role, c.id(), c.pos(), c.history[len(c.history)-1].pos))
		return nil
	}
	id, value := c.id(), c.value()
	known, _ := knownKind(id)
	final := &resolved.Config{
		ID: id, Role: c.role, Pos: c.pos(), Entry: c.entry, File: c.file, Overrides: c.overrides(),
		Decrypts:      known.decrypts,
		Deterministic: known.decrypts || annotationText(value, deterministicAnnotation) == "true",
	}

	finder := newPathFinder(c.visit.Layer, value)
	paths := finder.find(value)
	others := finder.looseStrings(value, paths)
	working := c.visit.Layer
	if c.role == layer.Generator && !id.Builtin() { // kustomize runs all others in their own layer
		working = workingLayer(c.visit.Layer, paths, others)
	}
	final.Dir = working.Dir
	problems := []error{checkListed(value)}
	for _, s := range others {
		problems = append(problems, s.check(id, c.visit.Layer, working))
	}
	for _, p := range paths {
		final.Inputs = append(final.Inputs, p.input())
		problems = append(problems, r.checkInput(id, p))
	}

	visible := withoutAnnotations(value, slices.Collect(maps.Keys(annotationValues))...)
	if id.Builtin() {
		problems = append(problems, checkBuiltin(c))
	} else {
		var err error
		final.Function, visible, err = r.resolveFunction(c, visible, working)
		problems = append(problems, err)
	}
	spelt := func(spell func(pathLeaf) string) object {
		return mapLeaves(visible, "", func(field string, l leaf) any {
			if p, ok := finder.path(field, l); ok && p.writer != working {
				l.value = p.key + spell(p)
			}
			return l
		}).(object)
	}
	rebased := spelt(func(p pathLeaf) string { return rebase(p.path, p.writer, working) })
	r.plan.values[final] = func() object { return rebased }
	final.JSON = toJSON(rebased)
	final.WithPaths = func(spell func(resolved.Input) string) []byte {
		return toJSON(spelt(func(p pathLeaf) string {
			return spell(p.input())
		}))
	}
	c.visit.Configs[c.role] = append(c.visit.Configs[c.role], final)
	return errors.Join(problems...)
}

func (p pathLeaf) input() resolved.Input {
	return resolved.Input{Field: p.field, Path: p.path, Writer: p.writer.Root}
}

// checkInput holds what kustomize itself would read to its load restrictions. A plugin's own files
// need only exist.
func (r *resolver) checkInput(id layer.ID, p pathLeaf) error {
	r.use(p.writer, p.path)
	var err error
	switch {
	case !exists(p.writer, p.path):
		return diag.Errorf(p.pos, "%s names %s, which does not exist", id, p.writer.Name(p.path)).
			WithHint("create it, or correct the path; it is relative to the kustomization that wrote it")
	case p.field == "argsFromFile" || id.Builtin() && p.field == "envs":
		_, err = p.writer.LoadText(p.path)
	case !id.Builtin() || p.field == "chartHome":
		_, info, _ := p.writer.Disk.Resolve(p.writer.Join(p.path))
		if !info.Mode().IsRegular() && !info.IsDir() && !filepath.IsAbs(p.path) {
			_, err = p.writer.Locate(p.path) // refuses the pipe or device
		}
	case p.field == "files":
		_, err = p.writer.Locate(p.path)
	default:
		_, err = p.writer.LoadYAML(p.path)
	}
	if err != nil {
		return diag.At(p.pos, err)
	}
	return nil
}

func checkBuiltin(c *config) (err error) {
	id := c.id()
	if isGenerator := kust.Generators[id.Kind] != nil; isGenerator != (c.role == layer.Generator) {
		return diag.Errorf(c.pos(), "%s is not a builtin %s", id.Kind, c.role).
			WithHint("the builtin generators are %s", strings.Join(slices.Sorted(maps.Keys(kust.Generators)), ", "))
	}
	eachLeaf(c.value(), func(field string, l leaf) {
		if slices.Contains([]string{"patch", "patches", "paths", "jsonOp"}, field) { // YAML inside a string
			err = errors.Join(err, files.Text{Start: l.pos, Bytes: []byte(text(l))}.Guard())
		}
	})
	return err
}
