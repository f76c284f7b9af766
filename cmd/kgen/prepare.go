package main

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/urfave/cli/v2"
	"sigs.k8s.io/kustomize/api/konfig"

	"kgen/cmd/kgen/internal/output"
	"kgen/internal/files"
)

func prepareCommand(c *console) *cli.Command {
	return &cli.Command{
		Name:      "prepare",
		Usage:     "Write a build as a kustomization that needs no plugin",
		ArgsUsage: "DIR -o OUT",
		Description: `The folder holds one file per resource. It is private to you, ignored by git, and replaced whole.

Examples:
  kgen prepare --enable-exec overlays/prod -o .build/prod && kubectl apply -k .build/prod
  kgen prepare overlays/prod -o .build/prod --depfile .build/prod.d`,
		Flags: buildFlags(
			outputFlag("the `FOLDER` to write"),
			&cli.StringFlag{Name: "depfile", TakesFile: true, Usage: "write Make rules to `FILE`, with every input as a prerequisite of OUT/kustomization.yaml"},
		),
		Action: withSession(c, nil, runPrepare),
	}
}

func runPrepare(s *session, cmd *cli.Context) error {
	target, err := oneDirectory(arguments(cmd))
	if err != nil {
		return err
	}
	if cmd.String("output") == "" {
		return usageErrorf("prepare needs a folder: pass -o OUT")
	}
	return s.prepare(cmd, target, cmd.String("output"), cmd.String("depfile"))
}

func (s *session) prepare(cmd *cli.Context, target, out, depfile string) error {
	if cmd.Bool("keyless") {
		return usageErrorf("%s refuses --keyless: placeholders must never be applied", cmd.Command.Name)
	}
	inFolder := depfile != "" && files.Within(output.Resolve(depfile), output.Resolve(out))
	if inFolder && (filepath.Dir(output.Resolve(depfile)) != output.Resolve(out) || filepath.Ext(depfile) != ".d") {
		return usageErrorf("a depfile inside %s must lie directly in it, and end in .d", out)
	}
	if err := output.CheckReplaceable(out, nil); err != nil {
		return err
	}
	// Dated from the start, the result is out of date if an input changes during the build.
	started := time.Now()
	result, err := s.buildOnly(target)
	if err != nil {
		return err
	}
	if err := output.CheckReplaceable(out, result.Inputs); err != nil {
		return err
	}
	if s.chooser != nil {
		result.Inputs = slices.Sorted(slices.Values(append(s.chooser.ObjectInputs(s.ctx, target), result.Inputs...)))
	}
	files, err := output.Prepared(result.Resources)
	if err != nil {
		return err
	}
	// The depfile comes first: a new result with old rules could stay stale for good.
	if depfile != "" {
		rules := output.File{Path: depfile, Content: output.Depfile(filepath.Join(out, konfig.DefaultKustomizationFileName()), result.Inputs)}
		if inFolder {
			rules.Path = filepath.Base(depfile)
			files = append(files, rules)
		} else if err := output.WriteAll([]output.File{rules}, result.Inputs); err != nil {
			return err
		}
	}
	return output.ReplaceFolder(out, files, started)
}
