package phase2

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"sigs.k8s.io/kustomize/api/types"

	"kgen/internal/files"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
)

// pulling has a lock for each place that Helm pulls a chart into. Helm unpacks in place, so a second
// render could otherwise find half a chart there.
var pulling sync.Map

func lockPulls(place string) (unlock func()) {
	lock, _ := pulling.LoadOrStore(place, &sync.Mutex{})
	lock.(*sync.Mutex).Lock()
	return sync.OnceFunc(lock.(*sync.Mutex).Unlock)
}

func (b *build) prepareChart(v *resolved.Visit, chart *resolved.Chart) error {
	id := layer.ID{APIVersion: "builtin", Kind: kust.HelmGenerator}
	g := &generator{ID: id, visit: v, pos: chart.Pos, overrides: chart.Overrides, origin: generatedBy(b.fileOrigin(v), id)}
	g.Name = cmp.Or(chart.ReleaseName, chart.Name)
	return b.prepareHelm(g, func() error {
		dir := chart.Path(chart.ChartHome)
		unlock := lockPulls(dir)
		defer unlock()
		if v.Layer.Disk.Exists(dir) {
			unlock() // nothing will be pulled
		}
		return b.renderChart(g, chart)
	})
}

func (b *build) prepareHelm(g *generator, render func() error) error {
	helm := b.options.helm()
	switch {
	case !helm.Enabled && b.options.Keyless:
		b.skip(g, "Helm is not enabled", "pass --enable-helm to render it")
		return nil
	case !helm.Enabled:
		return g.errorf("needs Helm, and that is not enabled").WithHint("pass --enable-helm")
	}
	if _, err := exec.LookPath(helm.Command); err != nil {
		return g.errorf("needs the program %q, which was not found", helm.Command).WithHint("install Helm, or pass --helm-command")
	}
	g.run = func(ctx context.Context) error {
		// kustomize's Helm generator cannot be cancelled, only left behind.
		done := make(chan error, 1)
		return b.runner.limit(ctx, func(ctx context.Context) error {
			defer kust.Share()() // not in the goroutine: a Helm that hangs must not block other builds
			go func() { done <- render() }()
			select {
			case err := <-done:
				return err
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		})
	}
	b.add(g)
	return nil
}

// renderChart hands Helm the overlays' values as further values files, which beat all earlier ones.
func (b *build) renderChart(g *generator, chart *resolved.Chart) error {
	l, spec := g.visit.Layer, chart.HelmChart
	scratch := ""
	if len(chart.Values) > 0 {
		var err error
		if scratch, err = os.MkdirTemp("", "kgen-values-"); err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(scratch) }()
		scratch, _, _ = l.Disk.Resolve(scratch)
	}
	spec.AdditionalValuesFiles = slices.Clone(spec.AdditionalValuesFiles)
	for i, values := range chart.Values {
		path := filepath.Join(scratch, strconv.Itoa(i)+".yaml")
		if err := os.WriteFile(path, values.Bytes, 0o600); err != nil {
			return err
		}
		rel, err := filepath.Rel(l.Dir, path) // kustomize joins it to the layer's directory
		if err != nil {
			return err
		}
		spec.AdditionalValuesFiles = append(spec.AdditionalValuesFiles, rel)
	}
	config, err := json.Marshal(struct {
		types.HelmGlobals
		types.HelmChart
	}{chart.HelmGlobals, spec})
	if err != nil {
		return err
	}
	return b.generateBuiltin(g, config, func(path string) ([]byte, error) {
		from := l.Root
		switch abs := l.Join(path); {
		case scratch != "" && files.Within(abs, scratch):
			return nil, nil // kustomize only checks that it may be read
		case files.Within(abs, chart.ChartHome):
			from, path = chart.Home, abs
		}
		text, err := from.LoadYAML(path)
		return text.Bytes, err
	})
}
