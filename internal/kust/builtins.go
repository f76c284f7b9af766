package kust

import (
	"errors"
	"fmt"

	"sigs.k8s.io/kustomize/api/builtins" //nolint:staticcheck // deprecated, but the only public door to the builtins
	"sigs.k8s.io/kustomize/api/ifc"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
)

// The kinds of kustomize's builtin generators.
const (
	ConfigMapGenerator = "ConfigMapGenerator"
	SecretGenerator    = "SecretGenerator"
	HelmGenerator      = "HelmChartInflationGenerator"
)

// Generators makes kustomize's builtin generators, by kind.
var Generators = map[string]func() resmap.GeneratorPlugin{
	ConfigMapGenerator:   builtins.NewConfigMapGeneratorPlugin,
	SecretGenerator:      builtins.NewSecretGeneratorPlugin,
	HelmGenerator:        builtins.NewHelmChartInflationGeneratorPlugin,
	"IAMPolicyGenerator": builtins.NewIAMPolicyGeneratorPlugin,
}

// loader serves a builtin the files of its config.
type loader struct {
	dir  string
	load func(path string) ([]byte, error)
}

func (l loader) Root() string                     { return l.dir }
func (l loader) Repo() string                     { return "" }
func (l loader) Load(path string) ([]byte, error) { return l.load(path) }
func (l loader) New(string) (ifc.Loader, error)   { return nil, errors.ErrUnsupported }
func (l loader) Cleanup() error                   { return nil }

func helpers(files loader, config *types.PluginConfig) *resmap.PluginHelpers {
	deps := provider.NewDepProvider()
	return resmap.NewPluginHelpers(files, deps.GetFieldValidator(), resmap.NewFactory(deps.GetResourceFactory()), config)
}

// Generate runs a builtin generator in dir, reading its files through load.
func Generate(kind string, config []byte, dir string, load func(string) ([]byte, error), helm types.HelmConfig) (generated []*resource.Resource, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	generator := Generators[kind]()
	if err := generator.Config(helpers(loader{dir, load}, &types.PluginConfig{HelmConfig: helm}), config); err != nil {
		return nil, err
	}
	resources, err := generator.Generate()
	if err != nil {
		return nil, err
	}
	return resources.Resources(), nil
}

// JSONPatcher returns kustomize's own transformer for a JSON patch, aimed at every resource that it
// is given. The two patch fields differ in whether a resource remembers its earlier id.
func JSONPatcher(ops []byte, remembersID bool) (resmap.Transformer, error) {
	all := &types.Selector{}
	all.Name = ".*"
	var patcher resmap.TransformerPlugin = &builtins.PatchJson6902TransformerPlugin{JsonOp: string(ops), Target: all}
	if remembersID {
		patcher = &builtins.PatchTransformerPlugin{Patch: string(ops), Target: &types.Selector{}}
	}
	return patcher, patcher.Config(helpers(loader{}, nil), []byte("{}"))
}

// Only returns a set of one resource, so that a change can be aimed at exactly that one.
func Only(r *resource.Resource) resmap.ResMap {
	only := resmap.New()
	_ = only.Append(r) // nothing to collide with
	return only
}
