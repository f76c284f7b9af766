// Package fieldspecs says which fields kustomize's transformers change: its defaults, and what
// `configurations` and `crds` add.
package fieldspecs

import (
	_ "embed"
	"encoding/json"
	"reflect"
	"slices"
	"sort"
	"sync"

	_ "sigs.k8s.io/kustomize/api/krusty" // links the package that has defaultText
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"
)

// Config is a `configurations` file. Nothing changes one once it is made, so layers share them.
type Config struct {
	NamePrefix                types.FsSlice `json:"namePrefix"`
	NameSuffix                types.FsSlice `json:"nameSuffix"`
	Namespace                 types.FsSlice `json:"namespace"`
	CommonLabels              types.FsSlice `json:"commonLabels"`
	Labels                    types.FsSlice `json:"labels"`
	TemplateLabels            types.FsSlice `json:"templateLabels"`
	VolumeClaimTemplateLabels types.FsSlice `json:"volumeClaimTemplateLabels"`
	CommonAnnotations         types.FsSlice `json:"commonAnnotations"`
	VarReference              types.FsSlice `json:"varReference"`
	Images                    types.FsSlice `json:"images"`
	Replicas                  types.FsSlice `json:"replicas"`
	NameReference             []Referrers   `json:"nameReference"`
}

// Referrers are the fields that hold the name of a resource of some kind.
type Referrers struct {
	resid.Gvk
	Fields types.FsSlice `json:"fieldSpecs"`
}

// defaults are kustomize's own, as JSON, since reading its YAML takes a quarter of a small build.
// A test keeps the copy current.
//
//go:embed defaults.json
var defaults []byte

// Default returns what every layer starts with.
var Default = sync.OnceValue(func() *Config {
	config := &Config{}
	if err := json.Unmarshal(defaults, config); err != nil {
		panic(err) // a test reads the same text
	}
	return config
})

// Parse reads a `configurations` file.
func Parse(text []byte) (*Config, error) {
	config := &Config{}
	if err := yaml.UnmarshalStrict(text, config); err != nil {
		return nil, err
	}
	config.sort()
	return config, nil
}

func (c *Config) lists() []*types.FsSlice {
	return []*types.FsSlice{
		&c.NamePrefix, &c.NameSuffix, &c.Namespace, &c.CommonLabels, &c.Labels, &c.TemplateLabels,
		&c.VolumeClaimTemplateLabels, &c.CommonAnnotations, &c.VarReference, &c.Images, &c.Replicas,
	}
}

// sort uses kustomize's algorithm, since order decides which of two overlapping specs a merge keeps.
func (c *Config) sort() {
	for _, list := range c.lists() {
		sort.Sort(*list)
	}
	sort.Slice(c.NameReference, func(i, j int) bool { return c.NameReference[i].IsLessThan(c.NameReference[j].Gvk) })
}

// Merger merges configs, and does each merge once: nearly every layer repeats those of another.
type Merger struct{ done map[[2]*Config]*Config }

// Merge returns a with the specs of b. Nil is the empty config. A spec is dropped if an earlier one
// is the same but for being narrower, so even a merge into nothing may change a config.
func (m *Merger) Merge(a, b *Config) (*Config, error) {
	if b == nil {
		return a, nil
	}
	if b == Default() && (a == nil || a == b) {
		return b, nil
	}
	if merged := m.done[[2]*Config{a, b}]; merged != nil {
		return merged, nil
	}
	merged, err := merge(a, b)
	if err != nil {
		return nil, err
	}
	for _, same := range []*Config{a, b} {
		if reflect.DeepEqual(merged, same) {
			merged = same
		}
	}
	if m.done == nil {
		m.done = map[[2]*Config]*Config{}
	}
	m.done[[2]*Config{a, b}] = merged
	return merged, nil
}

func merge(a, b *Config) (merged *Config, err error) {
	merged = &Config{}
	if a != nil {
		*merged = *a
	}
	more := b.lists()
	for i, list := range merged.lists() {
		if *list, err = slices.Clone(*list).MergeAll(*more[i]); err != nil {
			return nil, err
		}
	}
	merged.NameReference = slices.Clone(merged.NameReference)
	for _, referrers := range b.NameReference {
		if err := merged.addReferrers(referrers); err != nil {
			return nil, err
		}
	}
	merged.sort()
	return merged, nil
}

func (c *Config) addReferrers(more Referrers) (err error) {
	i := slices.IndexFunc(c.NameReference, func(known Referrers) bool { return known.Equals(more.Gvk) })
	if i < 0 {
		c.NameReference = append(c.NameReference, more)
		return nil
	}
	c.NameReference[i].Fields, err = slices.Clip(c.NameReference[i].Fields).MergeAll(more.Fields)
	return err
}
