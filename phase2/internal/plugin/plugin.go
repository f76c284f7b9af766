// Package plugin finds and runs generator plugins with kustomize's protocols: legacy exec plugins,
// KRM exec functions and container functions. kustomize's own runners cannot be cancelled or have
// their error output captured, and the legacy one is not public.
package plugin

import (
	"context"
	"fmt"

	"kgen/internal/diag"
	"kgen/internal/proc"
	"kgen/internal/resolved"
)

// Options are kustomize's flags for plugins.
type Options struct {
	Enabled       bool
	Exec          bool
	Network       bool
	AsCurrentUser bool
	Mounts, Env   []string
}

// Plugin is a program that is ready to run with one config.
type Plugin struct {
	command  proc.Command
	config   []byte
	function bool
}

// Output is what a run printed. It may hold secrets, whether or not the run failed.
type Output struct {
	Resources []byte
	Log       []byte // to be shown to the user
}

// Find checks that c may run and that its program exists. config is the YAML that it will be given.
func Find(c *resolved.Config, config []byte, options Options) (*Plugin, error) {
	isExec := c.Function != nil && c.Function.Container.Image == ""
	switch {
	case isExec && !options.Exec:
		return nil, diag.Errorf(c.Pos, "%s is an exec function, and those are not enabled", c.ID).
			WithHint("pass --enable-exec (with kustomize, also --enable-alpha-plugins) if you trust this tree")
	case !options.Enabled:
		return nil, diag.Errorf(c.Pos, "%s needs a plugin, and external plugins are disabled", c.ID).
			WithHint("pass --enable-alpha-plugins if you trust this tree")
	}
	find := findLegacy
	if c.Function != nil {
		find = findFunction
	}
	command, err := find(c, options)
	if err != nil {
		return nil, diag.At(c.Pos, err)
	}
	command.Dir = c.Dir
	return &Plugin{command: command, config: config, function: c.Function != nil}, nil
}

// Path is the program.
func (p *Plugin) Path() string { return p.command.Path }

// Key is equal for runs that get the same program, arguments, directory and config.
func (p *Plugin) Key() string { return fmt.Sprintf("%#v %q", p.command, p.config) }

// Run runs the plugin as a generator.
func (p *Plugin) Run(ctx context.Context) (Output, error) {
	if p.function {
		return p.runFunction(ctx)
	}
	return p.runLegacy(ctx)
}
