package phase1

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/layer"
	"kgen/internal/resolved"
)

// chart is one visit's copy of a helmCharts entry.
type chart struct {
	visit *resolved.Visit
	// history starts with the declaration; the rest are redeclarations.
	history []chartEntry
}

// chartEntry is an item of helmCharts.
type chartEntry struct {
	writer *layer.Layer
	index  int
}

func (e chartEntry) spec() types.HelmChart { return e.writer.File.Plain.HelmCharts[e.index] }

func (e chartEntry) pos(field ...any) diag.Pos {
	return e.writer.File.Pos(append([]any{"helmCharts", e.index}, field...)...)
}

func (e chartEntry) globals() (globals types.HelmGlobals) {
	if written := e.writer.File.Plain.HelmGlobals; written != nil {
		globals = *written
	}
	globals.ChartHome = e.writer.Join(cmp.Or(globals.ChartHome, types.HelmDefaultHome))
	return globals
}

// settings returns the fields that the entry gives, apart from its values.
func (e chartEntry) settings() object {
	var fields object
	_ = json.Unmarshal(toJSON(e.spec()), &fields) // a struct is an object
	// An explicit false overrides too, though it does not survive in the struct.
	for _, name := range []string{"includeCRDs", "skipHooks", "skipTests", "debug", "devel"} {
		if node, _ := e.writer.File.Node("helmCharts", e.index, name); node != nil && fields[name] == nil {
			fields[name] = false
		}
	}
	for _, name := range []string{"valuesFile", "valuesInline", "valuesMerge", "additionalValuesFiles"} {
		delete(fields, name)
	}
	return fields
}

// spec is the first declaration with the settings of each redeclaration over it.
func (c *chart) spec() types.HelmChart {
	spec := c.history[0].spec()
	spec.ApiVersions = slices.Clone(spec.ApiVersions)
	for _, e := range c.history[1:] {
		_ = json.Unmarshal(toJSON(e.settings()), &spec) // they came from the same type
	}
	return spec
}

// namespace is the chart's own, or else the nearest kustomization's, as in kustomize.
func (c *chart) namespace() string {
	namespace := c.spec().Namespace
	for v := c.visit; v != nil; v = v.Parent {
		namespace = cmp.Or(namespace, v.Layer.File.Plain.Namespace)
	}
	return namespace
}

// declareCharts returns those of a layer's charts that do not override a lower one.
func (r *resolver) declareCharts(v *resolved.Visit, lower []*chart) (added []*chart) {
	for i, upper := range v.Layer.File.Plain.HelmCharts {
		entry := chartEntry{v.Layer, i}
		fitting := slices.DeleteFunc(slices.Clone(lower), func(c *chart) bool {
			return c.history[0].spec().Name != upper.Name ||
				upper.ReleaseName != "" && upper.ReleaseName != c.spec().ReleaseName ||
				upper.NameTemplate != "" && upper.NameTemplate != c.spec().NameTemplate ||
				upper.Namespace != "" && upper.Namespace != c.namespace()
		})
		if len(fitting) == 0 {
			added = append(added, &chart{v, []chartEntry{entry}})
		} else if r.check(v, oneChart(entry, fitting)) {
			for _, c := range fitting {
				c.history = append(c.history, entry)
			}
		}
	}
	return added
}

func oneChart(upper chartEntry, fitting []*chart) error {
	if !slices.ContainsFunc(fitting, func(c *chart) bool { return c.history[0] != fitting[0].history[0] }) {
		return nil
	}
	problem := diag.Errorf(upper.pos(), "the chart %q fits several charts below it", upper.spec().Name)
	for _, c := range fitting {
		problem = problem.WithNote("%s: declares the release %q", c.history[0].pos(), c.spec().ReleaseName)
	}
	return problem.WithHint("choose one by its releaseName or namespace")
}

func (r *resolver) finishChart(c *chart) error {
	first := c.history[0]
	final := &resolved.Chart{HelmGlobals: first.globals(), HelmChart: c.spec(), Pos: first.pos(), Home: first.writer.Root}
	final.Namespace = c.namespace()
	var problems []error
	// A values file inside a chart that is yet to be pulled cannot be checked.
	if file := first.writer.Join(final.ValuesFile); final.Repo == "" || !files.Within(file, final.ChartHome) || exists(first.writer, file) {
		_, err := first.values()
		problems = append(problems, err)
	}
	for _, e := range c.history[1:] {
		final.Overrides = append(final.Overrides, e.pos())
		values, err := e.values()
		final.Values, problems = append(final.Values, values...), append(problems, err)
		if home := e.globals().ChartHome; exists(e.writer, final.Path(home)) { // the overlay has its own copy of the chart
			final.ChartHome, final.Home = home, e.writer.Root
		}
		if version := e.spec().Version; version != "" && final.Repo == "" && version != localVersion(final) {
			r.warn(diag.Errorf(e.pos("version"), "version %s has no effect: the chart %q has no repo, and its local copy is another version", version, final.Name).
				WithHint("add a repo, or put that version in this kustomization's charts folder"))
		}
	}
	for _, e := range c.history {
		for _, path := range append([]string{e.spec().ValuesFile}, e.spec().AdditionalValuesFiles...) {
			if path != "" {
				r.use(e.writer, path)
			}
		}
	}
	dir := final.Path(final.ChartHome)
	if final.Name == "" {
		problems = append(problems, diag.Errorf(final.Pos, "the chart has no name").WithHint("add one"))
	} else if final.Repo == "" && !exists(first.writer, dir) {
		problems = append(problems, diag.Errorf(final.Pos, "the chart %q has no repo, and %s does not exist", final.Name, first.writer.Name(dir)).
			WithHint("add a repo, or correct the name or helmGlobals.chartHome"))
	}
	if final.Repo == "" || exists(first.writer, dir) {
		r.use(first.writer, dir)
	}
	r.plan.values[final] = c.show
	c.visit.Charts = append(c.visit.Charts, final)
	c.visit.Overrides = append(c.visit.Overrides, final.Overrides...)
	return errors.Join(problems...)
}

func localVersion(c *resolved.Chart) string {
	var metadata struct{ Version string }
	content, _ := c.Home.Disk.ReadFile(filepath.Join(c.Path(c.ChartHome), "Chart.yaml"))
	_ = yaml.Unmarshal(content, &metadata) // Helm reports a broken chart
	return metadata.Version
}

// values returns the values that the entry gives, weakest first.
func (e chartEntry) values() (values []files.Text, err error) {
	spec := e.spec()
	load := func(path string, field ...any) {
		content, loadErr := e.writer.LoadYAML(path)
		if loadErr != nil {
			err = errors.Join(err, diag.At(e.pos(field...), loadErr))
		}
		values = append(values, content)
	}
	if !slices.Contains([]string{"", "override", "merge", "replace"}, spec.ValuesMerge) {
		return nil, diag.Errorf(e.pos("valuesMerge"), "unknown valuesMerge %q", spec.ValuesMerge).WithHint("use override, merge or replace")
	}
	hasInline := len(spec.ValuesInline) > 0
	if spec.ValuesFile != "" && (!hasInline || spec.ValuesMerge != "replace") {
		load(spec.ValuesFile, "valuesFile")
	}
	if hasInline {
		if values = append(values, files.Text{Bytes: toJSON(spec.ValuesInline)}); spec.ValuesMerge == "merge" {
			slices.Reverse(values)
		}
	}
	for i, path := range spec.AdditionalValuesFiles {
		load(path, "additionalValuesFiles", i)
	}
	return values, err
}
