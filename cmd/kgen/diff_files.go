package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"kgen/cmd/kgen/internal/diff"
	"kgen/cmd/kgen/internal/output"
	"kgen/internal/files"
	"kgen/internal/resolved"
)

// filesField is added to a config that did not run, so that a change in a file that it names shows.
const filesField = "kgen/files"

// pulledChart is a chart that has a repo, whether Helm pulled it or it was committed.
type pulledChart struct{ repo, name, version string }

func asPulled(chart *resolved.Chart) pulledChart {
	return pulledChart{chart.Repo, chart.Name, chart.Version}
}

// chartsOnBothSides returns the pulled charts whose files can be compared. A side may not have pulled one yet.
func chartsOnBothSides(before, after *built) map[pulledChart]bool {
	if before == nil || after == nil {
		return nil
	}
	both, later := chartsOnDisk(before), chartsOnDisk(after)
	maps.DeleteFunc(both, func(chart pulledChart, _ bool) bool { return !later[chart] })
	return both
}

func chartsOnDisk(side *built) map[pulledChart]bool {
	charts := map[pulledChart]bool{}
	for _, c := range configsOf(side.plan) {
		if c.Chart != nil && c.Chart.Home.Has(c.Chart.Dir()) {
			charts[asPulled(c.Chart)] = true
		}
	}
	return charts
}

func withFiles(c *resolved.Config, onBothSides map[pulledChart]bool) diff.Resource {
	digests := map[string]any{}
	if c.Chart != nil && (c.Chart.Repo == "" || onBothSides[asPulled(c.Chart)]) {
		addDigests(digests, c.Chart.Dir(), c.Dir, nil)
	}
	for _, input := range slices.Concat(c.Inputs, c.FunctionFiles) {
		if c.Chart == nil || input.Field != "chartHome" {
			addDigests(digests, input.Abs(), c.Dir, nil)
		}
	}
	content := withSecretsWrapped(c.Value)
	if len(digests) > 0 {
		content[filesField] = digests
	}
	return diff.Resource{Content: content, Names: []string{c.Name}}
}

// addDigests adds each file in or below input, by its path from dir, and follows the symlinks that
// do not lead back into one of the folders around it. A digest is secret, since it would let anyone
// test a guess at the content.
func addDigests(digests map[string]any, input, dir string, around []string) {
	disk, top := files.NewDisk(true, nil), output.Resolve(input)
	if slices.ContainsFunc(around, func(outer string) bool { return files.Within(outer, top) }) {
		return
	}
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // a real build reports what cannot be read
		}
		written := input + path[len(top):]
		switch content, err := disk.ReadFile(path); {
		case err == nil:
			name, _ := filepath.Rel(dir, written)
			digests[filepath.ToSlash(name)] = diff.Secret{Value: fmt.Sprintf("%x", sha256.Sum256(content))}
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case !entry.IsDir() && disk.IsDir(path):
			addDigests(digests, written, dir, append(around, filepath.Dir(path)))
		}
		return nil
	})
}
