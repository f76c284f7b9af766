package phase1

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/phase1/internal/paths"
)

// finish adds a config, as it will run, to its visit.
func (r *resolver) finish(c *config) (err error) {
	if c.leader != nil {
		follower := *c.leader.final
		follower.Visit, follower.Leader = c.visit, c.leader.final
		c.final = &follower
	} else {
		c.final = &resolved.Config{
			ID: c.id(), Role: c.role, Visit: c.visit, Pos: c.pos(), Overrides: c.overrides(), Entry: c.entry, File: c.file,
			Declaration: c.declaration(), Borrows: c.exchanged, Apart: c.apart,
		}
		for _, earlier := range c.history[:len(c.history)-1] {
			c.final.Earlier = append(c.final.Earlier, earlier.value)
		}
		err = r.complete(c, c.final)
	}
	if c.final.Value == nil {
		c.visit.Deleted = append(c.visit.Deleted, c.final)
	} else {
		c.visit.Configs[c.role] = append(c.visit.Configs[c.role], c.final)
	}
	return err
}

// complete settles where a config runs and what its paths mean.
func (r *resolver) complete(c *config, final *resolved.Config) error {
	declaring, ownAnnotations := c.visit.Layer.Root, slices.Collect(maps.Keys(annotationValues))
	if c.chart == nil && len(c.history) > 1 {
		for _, p := range paths.NewFinder(declaring, c.original()).Find(c.original()) {
			final.DroppedInputs = append(final.DroppedInputs, p.Input)
		}
	}
	if c.deleted() {
		return nil
	}
	namesErr := paths.CheckListed(c.value(), namesAnnotation)
	if c.chart != nil {
		final.Value = withoutAnnotations(c.value(), ownAnnotations...)
		return errors.Join(namesErr, r.finishChart(c, final))
	}

	// kustomize runs all but generator plugins in their own layer.
	placed, err := paths.Place(c.value(), declaring, c.role == layer.Generator && !final.Builtin())
	final.Value, final.Dir, final.Inputs, final.Function = withoutAnnotations(placed.Config, ownAnnotations...), placed.Dir, placed.Inputs, placed.Function
	final.DroppedInputs = slices.DeleteFunc(final.DroppedInputs, func(old resolved.Input) bool {
		return slices.ContainsFunc(final.Inputs, func(kept resolved.Input) bool { return kept.Abs() == old.Abs() })
	})
	kind, _ := paths.KindOf(final.ID)
	final.Decrypts = kind.Decrypts
	final.Deterministic = kind.Decrypts || annotationText(c.value(), deterministicAnnotation) == "true"
	final.FunctionFiles = placed.FunctionFiles
	for _, input := range slices.Concat(placed.Inputs, placed.FunctionFiles) {
		r.use(input.Writer, input.Path)
	}

	problems := []error{err, namesErr}
	if final.Builtin() && final.Kind == kust.HelmGenerator && c.role == layer.Generator {
		problems = append(problems, r.finishChartConfig(c, final))
	}
	for _, input := range final.Inputs {
		problems = append(problems, checkInput(final, input))
	}
	if err := errors.Join(problems...); err != nil || !final.Builtin() {
		return err
	}
	return r.finishBuiltin(c, final)
}

// checkInput holds what kustomize itself would read to its load restrictions. A plugin's own files
// need only exist.
func checkInput(c *resolved.Config, input resolved.Input) error {
	writer, path := input.Writer, input.Path
	var err error
	switch {
	case !writer.Has(path) && c.Chart != nil && c.Chart.Repo != "" && input.Field == "valuesFile" && files.Within(input.Abs(), c.Chart.ChartHome):
		return nil // it comes with the chart
	case !writer.Has(path):
		return diag.Errorf(input.Pos, "%s names %s, which does not exist", c.ID, writer.Name(path)).
			WithHint("create it, or correct the path; it is relative to the kustomization that wrote it")
	case input.Field == paths.ArgsFromFile || c.Builtin() && input.Field == "envs":
		_, err = writer.LoadText(path)
	case !c.Builtin() || input.Field == "chartHome":
		_, info, _ := writer.Disk.Resolve(input.Abs())
		if !info.Mode().IsRegular() && !info.IsDir() && !filepath.IsAbs(path) {
			_, err = writer.Locate(path) // refuses the pipe or device
		}
	case input.Field == "files":
		_, err = writer.Locate(path)
	default:
		_, err = writer.LoadYAML(path)
	}
	if err != nil {
		return diag.At(input.Pos, err)
	}
	return nil
}
