package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"kgen/cmd/kgen/internal/output"
	"kgen/cmd/kgen/internal/rules"
	"kgen/cmd/kgen/internal/workspace"
	"kgen/internal/diag"
	"kgen/internal/remote"
	"kgen/internal/resolved"
	"kgen/overlay"
	"kgen/phase2"
)

func checkCommand(c *console) *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "Report every problem in the targets that a change affects; needs no key or plugin",
		ArgsUsage: "[PATH...]",
		Description: `Makes a keyless build of each directory, and of each target in ./... that reads one of the files. A file that no target reads has the other kustomizations that read it checked. With no PATH, it checks every target. Its rules then warn of what would build but break in the cluster.

Examples:
  kgen check
  kgen check base/deployment.yaml
  kgen check --format github`,
		Flags: buildFlags(
			formatFlag("text", "github", "json"),
			choicesFlag{&cli.StringSliceFlag{Name: "ignore", Usage: "switch off `RULE`: " + strings.Join(rules.Names(), ", ")}, rules.Names()},
			&cli.BoolFlag{Name: "staged", DisableDefaultText: true, Usage: "add the files that the next commit changes, renames or deletes"},
		),
		Action: withSession(c, func(reading *overlay.Options, building *phase2.Options) {
			reading.SkipUnfetched, building.Keyless, building.Trace = true, true, true
			building.Strict = false // check applies it, so that a warning does not hide what the rules would find
		}, runCheck),
	}
}

func runCheck(s *session, cmd *cli.Context) error {
	tuneForManyTargets()
	ignored, err := s.ignoredRules(cmd.StringSlice("ignore"))
	if err != nil {
		return err
	}
	targets, err := s.targetsToCheck(arguments(cmd), cmd.Bool("staged"))
	if err != nil {
		return err
	}
	warnings := make([][]error, len(targets))
	errs := s.each(targets, func(i int, target string) (err error) {
		if !slices.Contains(arguments(cmd), target) && workspace.IsComponent(target) {
			return s.checkUnusedComponent(target)
		}
		warnings[i], err = s.check(target, ignored(target))
		return err
	})
	if err := s.ctx.Err(); err != nil {
		return err
	}
	if err := s.report(cmd.String("format"), s.console.problemsOf(targets, errs, warnings)); err != nil {
		return err
	}
	if summary := summarize(targets, errs); summary != nil {
		return errors.Join(s.refusal(), summary)
	}
	return errors.Join(s.refusal(), s.misfits.err())
}

// check builds one target, and applies the rules to it.
func (s *session) check(target string, ignored []string) (warnings []error, err error) {
	b, err := s.buildQuietly(target)
	warnings = b.Warnings
	if err == nil {
		isLeftToRules := func(warning error) bool { return errors.Is(warning, resolved.ErrMayBeMeant) }
		warnings = append(slices.DeleteFunc(warnings, isLeftToRules), rules.Check(b.Trace, ignored)...)
	}
	var faults error
	if s.strict {
		warnings, faults = resolved.Strictly(warnings)
	}
	return warnings, errors.Join(err, rules.Unencrypted(configsOf(b.plan)), faults)
}

// checkUnusedComponent looks only for secrets in the clear, since all else may depend on an includer.
func (s *session) checkUnusedComponent(dir string) error {
	_, plan, _ := s.plan(dir)
	return rules.Unencrypted(configsOf(plan))
}

// ignoredRules returns what tells the rules that are off for a target, by --ignore or the settings.
func (s *session) ignoredRules(flags []string) (func(target string) []string, error) {
	chooser, err := s.workspace()
	if err != nil {
		return nil, err
	}
	everywhere := splitAt(strings.Join(flags, ","), ", ")
	for _, name := range everywhere {
		if err := rules.CheckName(name); err != nil {
			return nil, exitError{exitUsage, err}
		}
	}
	settings := chooser.Settings
	for _, entry := range settings.CheckIgnore {
		if err := rules.CheckName(entry.Rule); err != nil {
			return nil, diag.At(entry.Pos, err)
		}
	}
	return func(target string) []string {
		ignored := slices.Clone(everywhere)
		for _, entry := range settings.CheckIgnore {
			if entry.Targets == nil || settings.Matches(entry.Targets, target) {
				ignored = append(ignored, entry.Rule)
			}
		}
		return ignored
	}, nil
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
	top := "."
	if chooser.Settings.Targets != nil { // they say what is deployed, also from a folder below
		top, _ = filepath.Rel(output.Resolve("."), chooser.Settings.Dir)
	}
	affected, unread, err := chooser.Affected(s.ctx, top, workspace.NewChange(slices.Concat(given, fromGit)))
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
	return isPattern || remote.IsRepo(arg)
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
