package phase1

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/jsonptr"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/value"
)

// chartEntry is an item of helmCharts. It becomes a HelmChartInflationGenerator config that has
// all of its values under valuesInline.
type chartEntry struct {
	writer *layer.Layer
	index  int
}

func (e chartEntry) spec() types.HelmChart { return e.writer.File.Plain.HelmCharts[e.index] }

func (e chartEntry) pos(field ...any) diag.Pos {
	return e.writer.File.Pos(append([]any{"helmCharts", e.index}, field...)...)
}

func (e chartEntry) change() change { return change{pos: e.pos(), writer: e.writer, isEntry: true} }

// helmGlobals returns a layer's, with an absolute ChartHome.
func helmGlobals(l *layer.Layer) (globals types.HelmGlobals) {
	if written := l.File.Plain.HelmGlobals; written != nil {
		globals = *written
	}
	globals.ChartHome = l.Join(cmp.Or(globals.ChartHome, types.HelmDefaultHome))
	return globals
}

// hasOwnChart reports whether the entry could be rendered by itself.
func (e chartEntry) hasOwnChart() bool {
	own := resolved.Chart{HelmGlobals: helmGlobals(e.writer), HelmChart: e.spec()}
	return own.Repo != "" || e.writer.Has(own.Dir())
}

// valuesFileInChart returns the path of the entry's valuesFile within its pulled chart, if it lies there.
func (e chartEntry) valuesFileInChart() (string, bool) {
	own := resolved.Chart{HelmGlobals: helmGlobals(e.writer), HelmChart: e.spec()}
	path := e.writer.Join(own.ValuesFile)
	return strings.TrimPrefix(path, own.Dir()), own.Repo != "" && files.Within(path, own.Dir())
}

// written returns the fields that the entry gives.
func (e chartEntry) written() value.Map {
	data, _ := json.Marshal(e.spec()) // it was JSON before
	decoded, _ := jsonptr.Decode(data)
	fields := decoded.(value.Map)
	node, pos := e.writer.File.Node("helmCharts", e.index)
	// An explicit false overrides too, though it does not survive in the struct.
	for _, name := range []string{"includeCRDs", "skipHooks", "skipTests", "debug", "devel"} {
		if given, _ := files.Child(node, name); given != nil && fields[name] == nil {
			fields[name] = false
		}
	}
	author := value.Author{Writer: e.writer.Root, Text: files.Text{Start: diag.Pos{File: pos.File, Line: 1}}}
	return author.WithPositions(fields, node, pos.Line).(value.Map)
}

// declareCharts returns those of a layer's charts that override no lower one, and the entries that
// can only be meant for a chart that one of the layer's Components brings.
func (r *resolver) declareCharts(v *resolved.Visit, lower []*config) (added []*config, waiting []chartEntry) {
	for i := range v.Layer.File.Plain.HelmCharts {
		e := chartEntry{v.Layer, i}
		r.useValuesFiles(e.written())
		switch {
		case r.overrideCharts(v, e, lower, !componentsBring(v.Layer, e.spec().Name)):
		case !e.hasOwnChart():
			waiting = append(waiting, e)
		default:
			added = append(added, r.declareChart(v, e))
		}
	}
	return added, waiting
}

// componentsBring reports whether one of a layer's Components has an entry that could declare a chart.
func componentsBring(l *layer.Layer, chart string) bool {
	for _, component := range l.Components {
		if component.Layer == nil {
			continue
		}
		for below := range component.Layer.Below() {
			for i, entry := range below.File.Plain.HelmCharts {
				if entry.Name == chart && (chartEntry{below, i}).hasOwnChart() {
					return true
				}
			}
		}
	}
	return false
}

// declareLate is for the entries that waited. One that still overrides nothing fails as a chart of its own.
func (r *resolver) declareLate(v *resolved.Visit, waiting []chartEntry, configs []*config) (added []*config) {
	others := slices.DeleteFunc(slices.Clone(configs), func(c *config) bool { return c.visit == v })
	for _, e := range waiting {
		if !r.overrideCharts(v, e, others, true) && !r.unseen {
			added = append(added, r.declareChart(v, e))
		}
	}
	return added
}

func (r *resolver) declareChart(v *resolved.Visit, e chartEntry) *config {
	declared, err := declaredChart(e)
	r.check(v, err)
	header := value.Map{"apiVersion": "builtin", "kind": kust.HelmGenerator, "metadata": value.Map{"name": chartName(declared)}}
	for key, item := range value.At(e.pos(), v.Layer.Root, header).(value.Map) {
		declared[key] = item
	}
	c := &config{role: layer.Generator, visit: v, entry: layer.Entry{Inline: true}, chart: &e, history: []revision{{e.change(), declared}}}
	r.declared = append(r.declared, c)
	return c
}

func chartName(chart value.Map) string {
	return cmp.Or(value.Text(chart, "releaseName"), value.Text(chart, "name"))
}

func renamesChart(c *config, changed value.Map) bool {
	return c.chart != nil && chartName(changed) != chartName(c.value())
}

// overrideCharts applies an entry to the lower charts that it means, and reports whether there were any.
// It may change a chart's release only if lower has all that the entry could mean.
func (r *resolver) overrideCharts(v *resolved.Visit, e chartEntry, lower []*config, mayMove bool) bool {
	upper := e.spec()
	named := slices.DeleteFunc(slices.Clone(lower), func(c *config) bool {
		return c.chart == nil || c.deleted() || value.Text(c.value(), "name") != upper.Name
	})
	differs := func(given, present string) bool { return given != "" && given != present }
	fitting := slices.DeleteFunc(slices.Clone(named), func(c *config) bool {
		return differs(upper.ReleaseName, value.Text(c.value(), "releaseName")) ||
			differs(upper.NameTemplate, value.Text(c.value(), "nameTemplate")) ||
			differs(upper.Namespace, chartNamespace(c))
	})
	if len(fitting) == 0 && mayMove && !e.hasOwnChart() {
		// Two entries of one layer are two releases, so neither may take the other's.
		named = slices.DeleteFunc(named, func(c *config) bool { return c.latest().isEntry && c.latest().writer == e.writer })
		fitting = slices.DeleteFunc(slices.Clone(named), func(c *config) bool { return differs(upper.ReleaseName, value.Text(c.value(), "releaseName")) })
		if len(fitting) == 0 {
			fitting = named
		}
	}
	if len(fitting) > 0 && r.check(v, oneChart(e, fitting)) {
		for _, c := range fitting {
			r.check(v, r.mergeOver(c, e.change(), e.written()))
		}
	}
	return len(fitting) > 0
}

// chartNamespace is the chart's own, or else the nearest kustomization's, as in kustomize.
func chartNamespace(c *config) string {
	namespace := value.Text(c.value(), "namespace")
	for v := c.visit; v != nil; v = v.Parent {
		namespace = cmp.Or(namespace, v.Layer.File.Plain.Namespace)
	}
	return namespace
}

func oneChart(upper chartEntry, fitting []*config) error {
	if !slices.ContainsFunc(fitting, func(c *config) bool { return *c.chart != *fitting[0].chart }) {
		return nil
	}
	problem := diag.Errorf(upper.pos(), "the chart %q fits several charts below it", upper.spec().Name)
	for _, c := range fitting {
		problem = problem.WithNote("%s: declares the release %q", c.pos(), value.Text(c.value(), "releaseName"))
	}
	return problem.WithHint("choose one by its releaseName or namespace")
}
