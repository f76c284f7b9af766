package kust

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// Failure is an error or a panic of kustomize's. Its Cause may quote secret values.
type Failure struct {
	Dir         string // the layer in which it happened
	Transformer string // the kind of the builtin transformer that failed, if one did
	Cause       string
	// Resources are what the transformer was working on; nil if it failed to read its config.
	Resources []*resource.Resource
}

// Run builds dir. The caller must hold the schema (see Hold). An error from a step is returned as it is.
func (v *View) Run(ctx context.Context, dir string, options krusty.Options) (resources resmap.ResMap, err error) {
	if len(transformerFactories) == 0 {
		return nil, errNoHook
	}
	// kustomize ignores the network name but hands it to every plugin, so a hook finds its view by it.
	plugins := *options.PluginConfig
	token := rand.Text()
	plugins.FnpLoadingOptions.NetworkName = token
	options.PluginConfig = &plugins
	running.Store(token, v)
	defer running.Delete(token)

	v.interrupted, v.current = ctx.Err, dir
	v.entered = len(v.visits) > 0 && v.visits[0].dir == dir
	defer func() {
		if cause := recover(); cause != nil {
			resources, err = nil, v.OnFailure(Failure{Dir: realDir(v.current), Cause: fmt.Sprint(cause)})
		}
	}()
	resources, err = krusty.MakeKustomizer(&options).Run(viewFS{filesys.MakeFsInMemory(), v}, dir)
	switch {
	case v.failure != nil:
		return nil, v.failure
	case err != nil:
		return nil, v.OnFailure(locate(dir, err.Error()))
	case len(v.visits) > 0:
		return nil, errors.New("internal error: kustomize did not visit " + v.visits[0].dir)
	}
	return resources, nil
}

// fail remembers err, because kustomize flattens errors to text on their way up.
func (v *View) fail(err error) error {
	if err != nil {
		v.failure = err
		return errors.New("stopped by kgen")
	}
	return nil
}

var (
	// layerPrefix is what kustomize puts before an error for each layer that it passes through.
	layerPrefix = regexp.MustCompile(`(recursed accumulation of|couldn't make target for) path '(.*?)': `)
	// preamble is what stands before the cause, and tells the user nothing.
	preamble        = regexp.MustCompile(`(?s)^.*(recursed merging from path '.*?'|merging (config|CRDs) &\{.*\}): |^accumulating resources: `)
	componentPrefix = regexp.MustCompile(`(?s)accumulateDirectory: (".*")$`)
)

// locate finds the innermost layer in one of kustomize's errors, and the cause after it.
func locate(dir, message string) Failure {
	for {
		layer := layerPrefix.FindStringSubmatchIndex(message)
		quoted := componentPrefix.FindStringSubmatchIndex(message)
		if quoted != nil && (layer == nil || quoted[0] < layer[0]) {
			if inner, err := strconv.Unquote(message[quoted[2]:quoted[3]]); err == nil {
				message = inner
				continue
			}
		}
		if layer == nil {
			return Failure{Dir: realDir(dir), Cause: preamble.ReplaceAllString(message, "")}
		}
		dir, message = message[layer[4]:layer[5]], message[layer[1]:]
	}
}
