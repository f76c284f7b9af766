package origin

import (
	"testing"

	"sigs.k8s.io/kustomize/api/resource"

	"kgen/internal/kfile"
	"kgen/internal/layer"
	"kgen/internal/resolved"
)

func TestByConfig(t *testing.T) {
	entry := func(path string) layer.Entry { return layer.Entry{Entry: kfile.Entry{Path: path}} }
	base := &resolved.Visit{Layer: &layer.Layer{FileName: "kustomization.yml"}, Entry: entry("../base")}
	origins := Track(&resolved.Visit{Resources: []*resolved.Visit{nil, base}})
	for want, c := range map[string]*resolved.Config{
		"../base/vault.yaml":        {Visit: base, Entry: entry("vault.yaml")},
		"../base/kustomization.yml": {Visit: base, Entry: layer.Entry{Inline: true}},
		"../base/configs/db.yaml":   {Visit: base, Entry: entry("configs"), File: &resource.Origin{Path: "db.yaml"}},
	} {
		if got := origins.ByConfig(c).ConfiguredIn; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if got := Origins(nil).ByConfig(c); got != nil {
			t.Errorf("untracked, got %v", got)
		}
	}
}
