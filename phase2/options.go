package phase2

import (
	"cmp"
	"time"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"

	"kgen/phase2/internal/plugin"
)

// Options apply to every build of a Builder. The zero value builds as kustomize does with no flag.
type Options struct {
	// EnablePlugins allows legacy plugins, container functions and Helm: --enable-alpha-plugins.
	EnablePlugins bool
	// Functions holds --enable-exec, which implies EnablePlugins, and the flags for containers.
	Functions types.FnPluginLoadingOptions
	// Helm holds --enable-helm and the other Helm flags.
	Helm types.HelmConfig
	// Reorder and ManagedByLabel are kustomize's deprecated flags.
	Reorder        krusty.ReorderOption
	ManagedByLabel bool

	// Jobs is how many generators may run at once over all builds, and how many other plugins. Zero means 32.
	Jobs int
	// Timeout limits each run of a plugin or Helm. Zero means no limit.
	Timeout time.Duration
	// Strict makes warnings fail the build.
	Strict bool
	// Keyless runs no plugin, and gives SOPS-encrypted values placeholders.
	Keyless bool
	// Trace records where each value comes from, for Result.Explain.
	Trace bool

	// Log, if set, gets what functions print to their standard error, with secrets masked, and
	// kustomize's notices.
	Log func(text string)
	// Progress, if set, is told whenever a plugin is queued or ends.
	Progress func(done, total int)
}

const defaultJobs = 32

func (o Options) plugins() plugin.Options {
	f := o.Functions
	return plugin.Options{
		Enabled: o.EnablePlugins || f.EnableExec, Exec: f.EnableExec,
		Network: f.Network, AsCurrentUser: f.AsCurrentUser, Mounts: f.Mounts, Env: f.Env,
	}
}

func (o Options) helm() types.HelmConfig {
	helm := o.Helm
	helm.Enabled = helm.Enabled || o.plugins().Enabled
	helm.Command = cmp.Or(helm.Command, "helm")
	return helm
}
