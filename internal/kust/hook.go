package kust

import (
	"bytes"
	"errors"
	"reflect"
	"strconv"
	"strings"
	"sync"
	_ "unsafe" // for go:linkname

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
)

// transformerFactories is kustomize's table of builtin transformers. kustomize has no public way to
// run Go code on the resources in mid-build, so this one internal name is the price of steps. The
// alternative, building each subtree again to see its resources, takes quadratic time and runs
// transformer plugins repeatedly. If a release of kustomize moves the table, this is nil and every
// build fails with errNoHook.
//
//go:linkname transformerFactories sigs.k8s.io/kustomize/api/internal/plugins/builtinhelpers.TransformerFactories
var transformerFactories map[int]func() resmap.TransformerPlugin

var errNoHook = errors.New("kgen was compiled with a version of the kustomize library that it does not support")

// running holds the views that are being built, by token.
var running sync.Map

func init() {
	for kind, factory := range transformerFactories {
		transformerFactories[kind] = func() resmap.TransformerPlugin { return &hook{builtin: factory()} }
	}
}

// hook stands before a builtin transformer. In a build that is not kgen's it changes nothing.
type hook struct {
	builtin resmap.TransformerPlugin
	view    *View
	dir     string
	step    Step
	copies  bool
}

func (h *hook) Config(helpers *resmap.PluginHelpers, config []byte) error {
	if general := helpers.GeneralConfig(); general != nil {
		if view, ok := running.Load(general.FnpLoadingOptions.NetworkName); ok {
			h.view, h.dir = view.(*View), helpers.Loader().Root()
			h.view.current = h.dir
			_, rest, _ := bytes.Cut(config, []byte(stepMark))
			if index, err := strconv.Atoi(string(bytes.TrimSpace(rest))); err == nil && index >= 0 && index < len(h.view.steps) {
				h.step = h.view.steps[index]
				return nil
			}
			h.copies = mayCopy(helpers, config)
		}
	}
	return h.report(h.builtin.Config(helpers, config), nil)
}

func (h *hook) Transform(resources resmap.ResMap) error {
	if h.view == nil {
		return h.builtin.Transform(resources)
	}
	h.view.current = h.dir
	if err := h.view.interrupted(); err != nil {
		return h.view.fail(err)
	}
	if h.step != nil {
		return h.view.fail(h.step(resources))
	}
	before := resources.Resources()
	if h.copies {
		return h.report(limitCopies(before, func() error { return h.builtin.Transform(resources) }), before)
	}
	return h.report(h.builtin.Transform(resources), before)
}

func (h *hook) report(err error, resources []*resource.Resource) error {
	if err == nil || h.view == nil {
		return err
	}
	kind := strings.TrimSuffix(reflect.TypeOf(h.builtin).Elem().Name(), "Plugin")
	return h.view.fail(h.view.OnFailure(Failure{Dir: realDir(h.dir), Transformer: kind, Cause: err.Error(), Resources: resources}))
}
