package main

import (
	"slices"

	"kgen/cmd/kgen/internal/workspace"
	"kgen/internal/resolved"
	"kgen/phase1"
)

// configsOf returns a plan's configs and charts. A failed plan has none.
func configsOf(plan *phase1.Plan) []*resolved.Config {
	if plan.Root == nil {
		return nil
	}
	return slices.Collect(plan.Root.AllConfigs())
}

// isUnknownPlugin reports whether only running the config can tell what it reads and does.
func isUnknownPlugin(c *resolved.Config) bool { return !c.Builtin() && !c.Decrypts }

// pluginDirectories returns where a plan's plugins run, since they may read any file there.
func pluginDirectories(plan *phase1.Plan) (dirs []string) {
	for _, c := range configsOf(plan) {
		if isUnknownPlugin(c) {
			dirs = append(dirs, c.Dir)
		}
	}
	return dirs
}

// readsOnlyInputs is false with a chart or an unknown plugin, for which it matters which other files exist.
func readsOnlyInputs(plan *phase1.Plan) bool {
	return !slices.ContainsFunc(configsOf(plan), func(c *resolved.Config) bool { return c.Chart != nil || isUnknownPlugin(c) })
}

func chartsOf(plans []*phase1.Plan) (charts []workspace.Chart) {
	for _, plan := range plans {
		for _, c := range configsOf(plan) {
			if c.Chart != nil {
				charts = append(charts, workspace.Chart{Dir: c.Chart.Dir(), Repo: c.Chart.Repo, Version: c.Chart.Version})
			}
		}
	}
	return charts
}
