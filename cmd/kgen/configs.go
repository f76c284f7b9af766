package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"kgen/cmd/kgen/internal/workspace"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/phase1"
	"kgen/phase2"
)

// planConfig is what list and diff need to know of a config or a chart.
type planConfig struct {
	layer.ID
	Role    layer.Role     `json:"role"`
	Content map[string]any `json:"config"`

	dir      string           // that it runs in; absolute
	inputs   []string         // the files and folders that it names, besides a chart; absolute
	decrypts bool             // it is a SOPS decryptor
	chart    *workspace.Chart // nil unless Helm renders it
}

// configsOf returns a plan's configs in the order in which they run. A failed plan has none.
func configsOf(plan *phase1.Plan) ([]planConfig, error) {
	if plan.Root == nil {
		return nil, nil
	}
	text, err := plan.JSON()
	if err != nil {
		return nil, err
	}
	var decoded struct{ Configs []planConfig }
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&decoded); err != nil {
		return nil, err
	}
	next := 0 // the JSON lacks the paths, and has the same order as this walk
	for v := range plan.Root.All() {
		for _, chart := range v.Charts {
			decoded.Configs[next].dir, decoded.Configs[next].chart = v.Layer.Dir, chartAt(chart, chart.ChartHome)
			next++
		}
		for _, role := range layer.Roles {
			for _, config := range v.Configs[role] {
				decoded.Configs[next].addPaths(config, v.Layer)
				next++
			}
		}
	}
	return decoded.Configs, nil
}

func (c *planConfig) addPaths(config *resolved.Config, l *layer.Layer) {
	c.dir, c.decrypts = config.Dir, config.Decrypts
	var chart resolved.Chart
	if c.Builtin() && c.Kind == kust.HelmGenerator && json.Unmarshal(config.JSON, &chart) == nil {
		c.chart = chartAt(&chart, l.Join(cmp.Or(chart.ChartHome, types.HelmDefaultHome)))
	}
	for _, input := range config.Inputs {
		if c.chart == nil || input.Field != "chartHome" {
			c.inputs = append(c.inputs, input.Abs())
		}
	}
}

func chartAt(chart *resolved.Chart, home string) *workspace.Chart {
	return &workspace.Chart{Dir: chart.Path(home), Repo: chart.Repo, Version: chart.Version}
}

// isUnknownPlugin reports whether only running the config can tell what it reads and does.
func (c planConfig) isUnknownPlugin() bool { return !c.Builtin() && !c.decrypts }

// notRun returns the configs and charts that a build left out.
func notRun(b built, options phase2.Options) ([]planConfig, error) {
	if !options.Keyless {
		return nil, nil
	}
	configs, err := configsOf(b.plan)
	return slices.DeleteFunc(configs, func(c planConfig) bool {
		if c.chart != nil {
			return runsHelm(options)
		}
		return !c.isUnknownPlugin()
	}), err
}

func runsHelm(options phase2.Options) bool {
	return options.Helm.Enabled || options.EnablePlugins || options.Functions.EnableExec
}
