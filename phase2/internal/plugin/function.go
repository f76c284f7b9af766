package plugin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/fn/runtime/runtimeutil"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/kio/filters"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/kust"
	"kgen/internal/proc"
	"kgen/internal/resolved"
)

func findFunction(c *resolved.Config, options Options) (command proc.Command, err error) {
	if c.Function.Container.Image != "" {
		command.Path = "docker"
		if command.Args, err = dockerArgs(c, options); err != nil {
			return command, err
		}
	} else {
		spec := c.Function.Exec
		command = proc.Command{Path: spec.Path, Args: spec.Args}
		command.Env = slices.DeleteFunc(slices.Concat(spec.Env, options.Env), func(entry string) bool {
			return strings.Count(entry, "=") != 1 // as in kustomize
		})
	}
	if filepath.Base(command.Path) != command.Path {
		if !filepath.IsAbs(command.Path) {
			command.Path = filepath.Join(c.Dir, command.Path)
		}
		return command, checkExecutable(c, command.Path)
	}
	name := command.Path
	if command.Path, err = exec.LookPath(name); err != nil {
		return command, diag.Errorf(c.Pos, "no program for %s: %q is not on the PATH", c.ID, name).
			WithHint("install it; a program beside the kustomization is written ./%s", name)
	}
	return command, nil
}

// dockerArgs is the command line that kustomize gives docker.
func dockerArgs(c *resolved.Config, options Options) ([]string, error) {
	spec := c.Function.Container
	network, account := runtimeutil.NetworkNameNone, "nobody"
	if spec.Network {
		if !options.Network {
			return nil, diag.Errorf(c.Pos, "%s needs the network, and that is not enabled", c.ID).WithHint("pass --network")
		}
		network = runtimeutil.NetworkNameHost
	}
	if strings.HasPrefix(spec.Image, "-") {
		return nil, diag.Errorf(c.Pos, "%q is not an image name", spec.Image).WithHint("correct the function's container image")
	}
	if options.AsCurrentUser {
		current, err := user.Current()
		if err != nil {
			return nil, err
		}
		account = current.Uid + ":" + current.Gid
	}
	args := []string{
		"run", "--rm", "-i", "-a", "STDIN", "-a", "STDOUT", "-a", "STDERR",
		"--network", string(network), "--user", account, "--security-opt=no-new-privileges",
	}
	mounts := slices.Clone(spec.StorageMounts)
	for _, flag := range options.Mounts {
		mounts = append(mounts, runtimeutil.StringToStorageMount(flag))
	}
	for _, mount := range mounts {
		if !filepath.IsAbs(mount.Src) {
			mount.Src = filepath.Join(c.Dir, mount.Src)
		}
		args = append(args, "--mount", mount.String())
	}
	env := runtimeutil.NewContainerEnvFromStringSlice(slices.Concat(spec.Env, options.Env))
	return append(append(args, env.GetDockerFlags()...), spec.Image), nil
}

// runFunction gives the function its config, both as functionConfig and as the only item.
func (p *Plugin) runFunction(ctx context.Context) (out Output, err error) {
	defer diag.Recover(diag.Pos{}, &err)
	config, err := yaml.Parse(string(p.config))
	if err != nil {
		return out, err
	}
	if err := config.PipeE(yaml.SetAnnotation(filters.LocalConfigAnnotation, "true")); err != nil {
		return out, err
	}

	var runErr error
	printed := files.Text{Start: diag.Pos{File: "output", Line: 1}}
	release := func() {}
	defer func() { release() }()
	filter := &runtimeutil.FunctionFilter{FunctionConfig: config, GlobalScope: true, Run: func(stdin io.Reader, stdout io.Writer) error {
		if printed.Bytes, out.Log, runErr = p.command.Run(ctx, stdin); runErr == nil {
			runErr = Unreadable(printed.Guard())
		}
		if out.Resources = printed.Bytes; runErr != nil {
			return runErr
		}
		release = kust.Hold(false) // kyaml consults the schema as it reads an echoed item
		_, err := stdout.Write(printed.Bytes)
		return err
	}}
	var resources bytes.Buffer
	err = kio.Pipeline{
		Inputs:  []kio.Reader{&kio.ByteReader{Reader: strings.NewReader(config.MustString())}},
		Filters: []kio.Filter{filter},
		Outputs: []kio.Writer{kio.ByteWriter{Writer: &resources}},
	}.Execute()
	switch {
	case runErr != nil:
		return out, runErr
	case err != nil:
		return out, Unreadable(printed.Explain(err))
	}
	out.Resources = resources.Bytes()
	if reported := errorResults(filter.Results); reported != "" {
		out.Log = append(out.Log, reported...)
		return out, errors.New("it reported an error")
	}
	return out, nil
}

// Unreadable words a problem in a plugin's output, without quoting the output.
func Unreadable(err error) error {
	if err == nil {
		return nil
	}
	problem := diag.At(diag.Pos{}, err)
	return fmt.Errorf("its output is not valid YAML resources: line %d: %s", problem.Pos.Line, problem.Message)
}

// errorResults returns the messages of severity error, in either form that results have had.
func errorResults(results *yaml.RNode) string {
	if results == nil {
		return ""
	}
	if items := results.Field("items"); items != nil {
		results = items.Value
	}
	var messages strings.Builder
	for _, node := range results.Content() {
		var result struct{ Severity, Message string }
		if node.Decode(&result) == nil && strings.EqualFold(result.Severity, "error") {
			messages.WriteString(result.Message + "\n")
		}
	}
	return messages.String()
}
