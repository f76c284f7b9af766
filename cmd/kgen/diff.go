package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"

	"kgen/cmd/kgen/internal/diff"
	"kgen/cmd/kgen/internal/gitrepo"
	"kgen/cmd/kgen/internal/output"
	"kgen/internal/diag"
	"kgen/internal/files"
)

// As in diff(1).
const (
	exitDifferent = 1
	exitTrouble   = 2
)

func diffCommand(c *console) *cli.Command {
	return &cli.Command{
		Name:      "diff",
		Usage:     "Compare two builds field by field, with secret values masked",
		ArgsUsage: "A B | --ref REV DIR",
		Description: `Exits 0 if the builds are the same, 1 if they differ, and 2 on trouble.

Examples:
  kgen diff --keyless overlays/staging overlays/prod
  kgen diff --keyless --ref origin/main --format markdown overlays/prod`,
		Flags: buildFlags(
			formatFlag("text", "markdown"),
			&cli.StringFlag{Name: "ref", Usage: "compare DIR as it was at the git revision `REV` with DIR as it is"},
		),
		Action: withSession(c, nil, func(s *session, cmd *cli.Context) error {
			err := runDiff(s, cmd)
			if _, hasStatus := errors.AsType[exitError](err); err != nil && !hasStatus {
				return exitError{exitTrouble, err}
			}
			return err
		}),
	}
}

func runDiff(s *session, cmd *cli.Context) error {
	targets, revision := arguments(cmd), cmd.String("ref")
	if cmd.IsSet("ref") {
		dir, err := oneDirectory(targets)
		if err != nil {
			return err
		}
		scratch, err := os.MkdirTemp("", "kgen-diff-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(scratch) }()
		if targets, err = s.thenAndNow(revision, dir, output.Resolve(scratch)); err != nil {
			return err
		}
	} else if len(targets) != 2 || targets[0] == "" || targets[1] == "" {
		return usageErrorf("diff needs two directories, or --ref REV and one")
	}

	var sides [2][]*resource.Resource
	errs := s.each(targets, func(i int, target string) error {
		if target == "" {
			return nil
		}
		result, err := s.build(target)
		if err == nil {
			sides[i] = result.Resources.Resources()
		}
		return err
	})
	if err := errors.Join(errs...); err != nil {
		return err
	}
	differences, err := diff.Compare(sides[0], sides[1], s.builder.Reveals)
	if err != nil || len(differences) == 0 {
		return err
	}
	text := diff.Markdown(differences)
	if cmd.String("format") != "markdown" {
		text = diff.Text(differences, isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "")
	}
	if _, err := os.Stdout.WriteString(text); err != nil {
		return err
	}
	return exitError{status: exitDifferent}
}

// thenAndNow returns dir as it was at a revision and as it is, with "" for one with no kustomization.
func (s *session) thenAndNow(revision, dir, scratch string) ([]string, error) {
	abs := output.Resolve(dir)
	top, err := gitrepo.Top(s.ctx, abs)
	if err != nil {
		return nil, err
	}
	inside, err := filepath.Rel(output.Resolve(top), abs)
	if err != nil {
		return nil, err
	}
	exported, err := gitrepo.Export(s.ctx, top, revision, scratch)
	if err != nil {
		return nil, err
	}
	const separator = string(filepath.Separator)
	s.rename(files.NewDisk(false).Name(exported)+separator, revision+":")
	s.rename(exported+separator, revision+":")
	targets := []string{filepath.Join(exported, inside), dir}
	for i, target := range targets {
		if !slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool {
			_, err := os.Lstat(filepath.Join(target, name))
			return !errors.Is(err, os.ErrNotExist)
		}) {
			targets[i] = ""
		}
	}
	if targets[0] == "" && targets[1] == "" {
		return nil, diag.Errorf(diag.Pos{}, "%s has no kustomization, now or at %s", dir, revision).WithHint("name one target's directory")
	}
	return targets, nil
}
