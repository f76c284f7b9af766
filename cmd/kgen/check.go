package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"kgen/cmd/kgen/internal/gitrepo"
	"kgen/cmd/kgen/internal/output"
	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/phase2"
)

func checkCommand(c *console) *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "Report every problem in the targets that a change affects; needs no key or plugin",
		ArgsUsage: "[PATH...]",
		Description: `Makes a keyless build of each directory, and of each target in ./... that reads one of the
files. With no PATH, it checks every target.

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
	var named, changed []string
	for _, arg := range arguments(cmd) {
		_, isPattern := cutPattern(arg)
		if info, err := os.Stat(arg); isPattern || files.IsRepo(arg) || err == nil && info.IsDir() {
			named = append(named, arg)
		} else {
			changed = append(changed, arg)
		}
	}
	// pre-commit never passes the name of a deleted file.
	if cmd.Bool("staged") || os.Getenv("PRE_COMMIT") == "1" && len(changed) > 0 {
		staged, err := gitrepo.Changed(s.ctx, os.Getenv("PRE_COMMIT_FROM_REF"), os.Getenv("PRE_COMMIT_TO_REF"))
		if err != nil && cmd.Bool("staged") {
			return err
		}
		changed = append(changed, staged...)
	}
	targets, err := s.expand(named)
	if err != nil {
		return err
	}
	if everything := cmd.NArg() == 0 && !cmd.Bool("staged"); everything || len(changed) > 0 {
		found, err := s.reader.Targets(".")
		if err != nil {
			return err
		}
		if !everything {
			found = s.readersOf(changed, found)
		}
		targets = slices.Compact(slices.Sorted(slices.Values(append(targets, found...))))
	}

	if len(targets) == 0 && !cmd.Bool("staged") {
		s.warnOfNothing(arguments(cmd))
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
	return summarize(targets, errs)
}

// warnOfNothing keeps a mistyped call from passing unnoticed for good.
func (s *session) warnOfNothing(paths []string) {
	if len(paths) == 0 {
		s.printWarnings([]error{errors.New("there is no kustomization to check in or below this directory")})
	}
	for _, path := range paths {
		if _, err := os.Lstat(path); err != nil {
			s.printWarnings([]error{fmt.Errorf("%s does not exist, and no target reads it", path)})
		}
	}
}

// readersOf returns the targets that read one of the files, or would if it existed.
func (s *session) readersOf(files, targets []string) []string {
	changed, holdsChanged := map[string]bool{}, map[string]bool{}
	for _, file := range files {
		// Both the file and, if it is a symlink, the link itself.
		for _, path := range []string{output.Resolve(file), filepath.Join(output.Resolve(filepath.Dir(file)), filepath.Base(file))} {
			for changed[path] = true; !holdsChanged[path]; path = filepath.Dir(path) {
				holdsChanged[path] = true
			}
		}
	}
	affected := func(input string) bool {
		for path := input; filepath.Dir(path) != path; path = filepath.Dir(path) {
			if changed[path] { // or a deleted folder that held it
				return true
			}
		}
		return holdsChanged[input]
	}
	readers := make([]string, len(targets))
	s.each(targets, func(i int, target string) error {
		if _, plan, _ := s.plan(target); slices.ContainsFunc(plan.Inputs, affected) { // checking it reports the error
			readers[i] = target
		}
		return nil
	})
	return slices.DeleteFunc(readers, func(target string) bool { return target == "" })
}

func (s *session) report(format string, targets []string, errs, warnings []error) {
	var placed []error
	for i, err := range errs {
		for _, problem := range diag.Split(err) {
			placed = append(placed, diag.At(diag.Pos{File: targets[i]}, problem))
		}
	}
	if format != "github" {
		s.printWarnings(warnings)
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

var (
	githubMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

func githubAnnotation(level string, problem *diag.Error) string {
	file := problem.Pos.File
	// GitHub counts from the top of the repository, wherever the step runs.
	if top := os.Getenv("GITHUB_WORKSPACE"); top != "" && files.Within(output.Resolve(file), output.Resolve(top)) {
		file, _ = filepath.Rel(output.Resolve(top), output.Resolve(file))
	}
	return fmt.Sprintf("::%s file=%s,line=%d::%s", level, githubProperty.Replace(filepath.ToSlash(file)),
		max(problem.Pos.Line, 1), githubMessage.Replace(problem.Message+problem.Detail()))
}
