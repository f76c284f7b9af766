package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"kgen/cmd/kgen/internal/output"
	"kgen/cmd/kgen/internal/workspace"
	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/phase2"
)

func checkCommand(c *console) *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "Report every problem in the targets that a change affects; needs no key or plugin",
		ArgsUsage: "[PATH...]",
		Description: `Makes a keyless build of each directory, and of each target in ./... that reads one of the files. A file that no target reads has the other kustomizations that read it checked. With no PATH, it checks every target.

Examples:
  kgen check
  kgen check base/deployment.yaml
  kgen check --format github`,
		Flags: buildFlags(
			formatFlag("text", "github"),
			&cli.BoolFlag{Name: "staged", DisableDefaultText: true, Usage: "add the files that the next commit changes, renames or deletes"},
		),
		Action: withSession(c, func(o *phase2.Options) { o.Keyless = true }, runCheck),
	}
}

func runCheck(s *session, cmd *cli.Context) error {
	tuneForManyTargets()
	targets, err := s.targetsToCheck(arguments(cmd), cmd.Bool("staged"))
	if err != nil {
		return err
	}
	warnings := make([][]error, len(targets))
	errs := s.each(targets, func(i int, target string) error {
		result, err := s.buildQuietly(target)
		warnings[i] = result.Warnings
		return err
	})
	if err := s.ctx.Err(); err != nil {
		return err
	}
	s.report(cmd.String("format"), targets, errs, slices.Concat(warnings...))
	return errors.Join(s.refusal(), summarize(targets, errs))
}

func (s *session) targetsToCheck(args []string, staged bool) ([]string, error) {
	chooser, err := s.workspace()
	if err != nil {
		return nil, err
	}
	if len(args) == 0 && !staged {
		targets, err := chooser.Targets(".")
		if err == nil && len(targets) == 0 {
			s.warnOfChoice(errors.New("there is no kustomization to check in or below this directory"))
		}
		return targets, err
	}

	var named, given, fromGit []string
	for _, arg := range args {
		if namesTarget(arg) {
			named = append(named, arg)
		} else {
			given = append(given, arg)
		}
	}
	if staged || inPreCommit() && len(given) > 0 { // pre-commit never passes the name of a deleted file
		if fromGit, err = hookChanges(s.ctx); err != nil && staged {
			return nil, err
		}
	}
	targets, err := s.expand(named)
	if err != nil || len(given)+len(fromGit) == 0 {
		return targets, err
	}
	affected, unread, err := chooser.Affected(s.ctx, ".", workspace.NewChange(slices.Concat(given, fromGit)))
	s.warnOfMistypedPaths(unread, fromGit)
	return slices.Compact(slices.Sorted(slices.Values(append(targets, affected...)))), err
}

// namesTarget tells an argument that is to be built from one that has changed.
func namesTarget(arg string) bool {
	if inPreCommit() && isGitEntry(arg) {
		return false
	}
	if info, err := os.Stat(arg); err == nil {
		return info.IsDir()
	}
	_, isPattern := workspace.CutPattern(arg)
	return isPattern || files.IsRepo(arg)
}

// warnOfMistypedPaths keeps a mistyped call from passing unnoticed for good.
func (s *session) warnOfMistypedPaths(unread, fromGit []string) {
	knownToGit := map[string]bool{}
	for _, path := range fromGit {
		knownToGit[output.Resolve(path)] = true
	}
	for _, path := range unread {
		if _, err := os.Lstat(path); err != nil && !knownToGit[output.Resolve(path)] {
			s.warnOfChoice(fmt.Errorf("%s does not exist, and no target reads it", path))
		}
	}
}

func (s *session) report(format string, targets []string, errs, warnings []error) {
	var placed []error
	for i, err := range errs {
		for _, problem := range diag.Split(err) {
			placed = append(placed, diag.At(diag.Pos{File: targets[i]}, problem))
		}
	}
	if format != "github" {
		s.console.printWarnings(warnings)
		for _, problem := range diag.Split(placed...) {
			fmt.Println(problem)
		}
		return
	}
	for _, warning := range diag.Split(warnings...) {
		fmt.Println(githubAnnotation("warning", warning))
	}
	for _, problem := range diag.Split(placed...) {
		fmt.Println(githubAnnotation("error", problem))
	}
}
