// Package resolved is the data of a plan: what phase one decides and phase two carries out.
package resolved

import (
	"iter"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/fn/runtime/runtimeutil"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/layer"
)

// Visit is a layer as one path from the target reaches it, with its own copy of the layer's configs.
type Visit struct {
	Layer  *layer.Layer
	Parent *Visit
	Entry  layer.Entry // of the parent, that leads here

	Resources  []*Visit // one for each of the layer's; nil for a file
	Components []*Visit
	Charts     []*Chart
	Configs    map[layer.Role][]*Config
	Patches    []Patch // what is left of the layer's for resources

	// Rewritten marks the roles whose configs are no longer just what the layer's own files say.
	Rewritten map[layer.Role]bool
	// Unseen is set if a directory of configs could not be built.
	Unseen bool
	// Overrides are the places that changed a config or a chart of this visit, or removed one.
	Overrides []diag.Pos
}

// Patch is a patch without those of its documents that were for configs.
type Patch struct {
	*layer.Patch
	Docs       []files.Document
	HitsConfig bool
}

// Config is a generator, transformer or validator config, as it will run.
type Config struct {
	layer.ID
	Role  layer.Role
	Pos   diag.Pos // where it was first declared
	Entry layer.Entry
	// File is the path from Entry's directory to the config's file, if Entry is a directory.
	File *resource.Origin

	JSON      []byte // with paths that count from Dir, and without kgen's annotations
	Dir       string
	Function  *runtimeutil.FunctionSpec // nil for a builtin or a legacy plugin
	Inputs    []Input
	Overrides []diag.Pos

	Decrypts      bool // a SOPS decryptor
	Deterministic bool
	// WithPaths returns JSON with each input that another layer wrote spelt by spell.
	WithPaths func(spell func(Input) string) []byte
}

// Input is a file or directory that a config names.
type Input struct {
	Field  string // such as "secretFrom.files"
	Path   string // as written
	Writer files.Root
}

// Abs returns the input's absolute path.
func (i Input) Abs() string { return i.Writer.Join(i.Path) }

// Chart is an entry of helmCharts, as it will be rendered.
type Chart struct {
	types.HelmGlobals
	types.HelmChart
	Pos       diag.Pos
	Overrides []diag.Pos
	// Values are those of each override in turn. They beat all of the first declaration's.
	Values []files.Text
	// Home is the layer whose load restrictions apply to the chart's own values file.
	Home files.Root
}

// Path returns where kustomize expects the chart, given a folder of charts.
func (c *Chart) Path(home string) string {
	if c.Version != "" && c.Repo != "" {
		home = filepath.Join(home, c.Name+"-"+c.Version)
	}
	return filepath.Join(home, c.Name)
}

// Children returns the visits directly below v, in kustomize's order.
func (v *Visit) Children() []*Visit {
	return slices.DeleteFunc(slices.Concat(v.Resources, v.Components), func(child *Visit) bool { return child == nil })
}

// All yields v and every visit below it, each after those below itself.
func (v *Visit) All() iter.Seq[*Visit] {
	return func(yield func(*Visit) bool) { v.walk(yield) }
}

func (v *Visit) walk(yield func(*Visit) bool) bool {
	for _, child := range v.Children() {
		if !child.walk(yield) {
			return false
		}
	}
	return yield(v)
}

// Includer returns the kustomization whose resources a Component works on, or v if it is none.
func (v *Visit) Includer() *Visit {
	for v.Layer.IsComponent() && v.Parent != nil {
		v = v.Parent
	}
	return v
}

// Locate adds to err the chain of entries that leads to v.
func (v *Visit) Locate(err error) error {
	var chain []diag.Pos
	for ; v.Parent != nil; v = v.Parent {
		chain = append(chain, v.Entry.Pos)
	}
	return diag.Via(chain, err)
}
