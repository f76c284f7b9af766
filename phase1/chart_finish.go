package phase1

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"kgen/internal/diag"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/value"
)

// finishChart settles how an entry of helmCharts is rendered.
func (r *resolver) finishChart(c *config, final *resolved.Config) error {
	declared := c.chart.spec()
	chart := &resolved.Chart{HelmGlobals: helmGlobals(c.visit.Layer), HelmChart: declared, Home: c.visit.Layer.Root}
	final.Chart, final.Dir = chart, c.visit.Layer.Dir
	if len(c.history) > 1 {
		if err := checkChartFields(final.Value); err != nil {
			return err
		}
		// The declaration's values stay as they are written, and the overrides' changes are made to those.
		chart.HelmChart = types.HelmChart{
			ValuesFile: declared.ValuesFile, ValuesInline: declared.ValuesInline,
			ValuesMerge: declared.ValuesMerge, AdditionalValuesFiles: declared.AdditionalValuesFiles,
		}
		if err := decodeChart(final, value.With(final.Value, nil, valuesInline), chart); err != nil {
			return err
		}
		chart.Declared, _ = c.original()[valuesInline].(value.Map)
		values, _ := final.Value[valuesInline].(value.Map)
		chart.Values = value.Map{}
		maps.Copy(chart.Values, values)
		r.chooseChartHome(c, chart)
		if inside, ok := c.chart.valuesFileInChart(); ok { // it comes with whichever chart is rendered
			chart.ValuesFile = filepath.Join(chart.Dir(), inside)
		}
	}
	chart.Namespace = chartNamespace(c)
	return r.checkChart(final)
}

// finishChartConfig is finishChart for a HelmChartInflationGenerator under generators.
func (r *resolver) finishChartConfig(c *config, final *resolved.Config) error {
	chart := &resolved.Chart{}
	final.Chart = chart
	if err := decodeChart(final, final.Value, chart); err != nil {
		return err
	}
	isDefault := chart.ChartHome == ""
	if isDefault {
		chart.ChartHome = types.HelmDefaultHome
	}
	chart.Home, _ = final.Owner(chart.ChartHome)
	chart.ChartHome = c.visit.Layer.Join(chart.ChartHome)
	repo, _ := c.value()["repo"].(value.Scalar)
	if repo.Text() != "" && repo.Text() != value.Text(c.original(), "repo") && value.Equal(c.value()["chartHome"], c.original()["chartHome"]) {
		chart.Home, chart.ChartHome = repo.Writer, homeForRepo(repo.Writer.Join(types.HelmDefaultHome), chart.Repo)
	}
	if len(c.history) > 1 {
		r.warnOfBeatenValues(c)
	}
	return r.checkChart(final)
}

func decodeChart(final *resolved.Config, fields value.Map, chart *resolved.Chart) error {
	written := struct {
		*types.HelmGlobals
		*types.HelmChart
	}{&chart.HelmGlobals, &chart.HelmChart}
	if err := yaml.Unmarshal(value.JSON(fields), &written); err != nil {
		return final.Errorf("has a field of the wrong type").WithHint("give each field the type that it has in helmCharts, and put a version in quotes")
	}
	if version, ok := fields["version"].(value.Scalar); ok {
		chart.Version = version.Text() // a number must not be respelt
	}
	return nil
}

func checkChartFields(chart value.Map) error {
	known := []string{"apiVersion", "kind", "metadata"}
	for _, t := range []reflect.Type{reflect.TypeFor[types.HelmGlobals](), reflect.TypeFor[types.HelmChart]()} {
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			known = append(known, name)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(chart)) {
		if !slices.Contains(known, key) {
			return diag.Errorf(value.Pos(chart[key]), "a chart has no field %q", key).
				WithHint("%s; values go under valuesInline", strings.TrimSuffix(diag.Choose(key, known), "?"))
		}
	}
	return nil
}

// chooseChartHome takes the chart from the last layer that has its own copy. A chart of another
// repo gets a folder of its own, so that neither is ever taken for the other.
func (r *resolver) chooseChartHome(c *config, chart *resolved.Chart) {
	if written, ok := c.value()["chartHome"].(value.Scalar); ok {
		chart.Home, chart.ChartHome = written.Writer, written.Writer.Join(written.Text())
		return
	}
	repo := value.Text(c.original(), "repo")
	otherRepos := map[string]bool{} // the folders that hold, or would hold, those repos' charts
	for _, rev := range c.history[1:] {
		own := *chart
		own.ChartHome = helmGlobals(rev.writer).ChartHome
		if now := value.Text(rev.value, "repo"); now != repo && now != "" {
			repo, otherRepos[chart.ChartHome] = now, true
			chart.Home, chart.ChartHome = rev.writer.Root, homeForRepo(own.ChartHome, repo)
		}
		if rev.isEntry && !otherRepos[own.ChartHome] && rev.writer.Has(own.Dir()) && !pullsAnother(rev.writer, &own) {
			chart.Home, chart.ChartHome = rev.writer.Root, own.ChartHome
		}
	}
	version, _ := c.value()["version"].(value.Scalar)
	if version.Pos != value.Pos(c.original()["version"]) && chart.Repo == "" && chart.Version != "" && chart.Version != localVersion(chart) {
		r.warn(diag.Errorf(version.Pos, "version %s has no effect: the chart %q has no repo, and its local copy is another version", chart.Version, chart.Name).
			WithHint("add a repo, or put that version in this kustomization's charts folder"))
	}
}

// pullsAnother reports whether one of a layer's entries pulls another repo's chart into a chart's folder.
func pullsAnother(l *layer.Layer, chart *resolved.Chart) bool {
	return slices.ContainsFunc(l.File.Plain.HelmCharts, func(entry types.HelmChart) bool {
		other := resolved.Chart{HelmGlobals: helmGlobals(l), HelmChart: entry}
		return other.Repo != "" && other.Repo != chart.Repo && other.Dir() == chart.Dir()
	})
}

func homeForRepo(home, repo string) string {
	sum := sha256.Sum256([]byte(strings.TrimSuffix(repo, "/")))
	return filepath.Join(home, fmt.Sprintf("repo-%x", sum[:4]))
}

func localVersion(c *resolved.Chart) string {
	var metadata struct{ Version string }
	content, _ := c.Home.Disk.ReadFile(filepath.Join(c.Dir(), "Chart.yaml"))
	_ = yaml.Unmarshal(content, &metadata) // Helm reports a broken chart
	return metadata.Version
}

func (r *resolver) checkChart(final *resolved.Config) error {
	chart := final.Chart
	switch {
	case chart.Name == "":
		return diag.Errorf(final.Pos, "the chart has no name").WithHint("add one")
	case strings.HasPrefix(chart.Name, "-") || strings.HasPrefix(chart.ReleaseName, "-"):
		return final.Errorf("has a name that starts with -").WithHint("Helm would take it for a flag; correct it")
	case !slices.Contains(valuesMerges, chart.ValuesMerge):
		return final.Errorf("has the unknown valuesMerge %q", chart.ValuesMerge).WithHint("use override, merge or replace")
	}
	present := chart.Home.Has(chart.Dir())
	if present || chart.Repo == "" {
		r.use(chart.Home, chart.Dir())
	}
	if !present && chart.Repo == "" {
		return diag.Errorf(final.Pos, "the chart %q has no repo, and %s does not exist", chart.Name, chart.Home.Name(chart.Dir())).
			WithHint("add a repo, or correct the name or helmGlobals.chartHome")
	}
	return nil
}
