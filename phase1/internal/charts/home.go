package charts

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	k8syaml "sigs.k8s.io/yaml"

	"kgen/internal/diag"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/value"
	"kgen/phase1/internal/config"
)

// chooseChartHome takes the chart from the last layer that has its own copy. A chart of another
// repo gets a folder of its own, so that neither is ever taken for the other.
func chooseChartHome(c *config.Config, chart *resolved.Chart) {
	if written, ok := c.Value()["chartHome"].(value.Scalar); ok {
		chart.Home, chart.ChartHome = written.Writer, written.Writer.Join(written.Text())
		return
	}
	repo := value.Text(c.Original(), "repo")
	otherRepos := map[string]bool{} // the folders that hold, or would hold, those repos' charts
	for _, rev := range c.History[1:] {
		own := *chart
		own.ChartHome = helmGlobals(rev.Writer).ChartHome
		if now := value.Text(rev.Value, "repo"); now != repo && now != "" {
			repo, otherRepos[chart.ChartHome] = now, true
			chart.Home, chart.ChartHome = rev.Writer.Root, homeForRepo(own.ChartHome, repo)
		}
		if rev.Form == config.ChartEntry && !otherRepos[own.ChartHome] && rev.Writer.Has(own.Dir()) && !pullsAnother(rev.Writer, &own) {
			chart.Home, chart.ChartHome = rev.Writer.Root, own.ChartHome
		}
	}
}

// idleVersion warns of an override that asks for another version of a chart that is not pulled.
func idleVersion(c *config.Config, chart *resolved.Chart) []error {
	version, _ := c.Value()["version"].(value.Scalar)
	isOverridden := version.Pos != value.Pos(c.Original()["version"])
	if !isOverridden || chart.Repo != "" || c.Value()["chartHome"] != nil || chart.Version == "" || chart.Version == localVersion(chart) {
		return nil
	}
	return []error{diag.Errorf(version.Pos, "version %s has no effect: the chart %q has no repo, and its local copy is another version", chart.Version, chart.Name).
		WithHint("add a repo, or put that version in this kustomization's charts folder")}
}

// pullsAnother reports whether one of a layer's entries pulls another repo's chart into a chart's folder.
func pullsAnother(l *layer.Layer, chart *resolved.Chart) bool {
	return slices.ContainsFunc(l.File.Plain.HelmCharts, func(spec types.HelmChart) bool {
		other := resolved.Chart{HelmGlobals: helmGlobals(l), HelmChart: spec}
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
	_ = k8syaml.Unmarshal(content, &metadata) // Helm reports a broken chart
	return metadata.Version
}
