package main

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"kgen/internal/diag"
	"kgen/overlay"
	"kgen/phase1"
	"kgen/phase2"
)

// session is what the builds of one command share.
type session struct {
	*console
	ctx     context.Context
	reader  *overlay.Reader
	builder *phase2.Builder
	jobs    int
}

// withSession makes a command's action. adjust, if not nil, has the last word on the options.
func withSession(c *console, adjust func(*phase2.Options), action func(*session, *cli.Context) error) cli.ActionFunc {
	return func(cmd *cli.Context) error {
		reading, building, err := readOptions(cmd)
		if err != nil {
			return err
		}
		reader, err := overlay.NewReader(reading)
		if err != nil {
			return exitError{exitUsage, err}
		}
		defer func() { _ = reader.Close() }() // the clones are in the directory that run removes
		building.Log = c.printLines
		building.Progress = func(done, total int) { c.showProgress(pluginProgress, done, total) }
		if adjust != nil {
			adjust(&building)
		}
		s := &session{c, cmd.Context, reader, phase2.NewBuilder(building), building.Jobs}
		c.relay(s.builder.Mask)
		return action(s, cmd)
	}
}

// plan reads a target and runs phase one. With an error, the plan still has its inputs.
func (s *session) plan(target string) (*overlay.Tree, *phase1.Plan, error) {
	tree, err := s.reader.Load(target)
	if err != nil {
		return tree, &phase1.Plan{Inputs: tree.Inputs, Warnings: tree.Warnings}, err
	}
	plan, err := phase1.Resolve(tree, s.builder.Configs(s.ctx))
	return tree, plan, err
}

// built is a target after both phases. After an error it has only what is to be printed about it.
type built struct {
	*phase2.Result
	manifests    []byte
	deprecations []string
}

func (s *session) buildQuietly(target string) (b built, err error) {
	tree, plan, err := s.plan(target)
	b = built{Result: &phase2.Result{Warnings: plan.Warnings}, deprecations: tree.Deprecations}
	if err != nil {
		return b, err
	}
	if b.Result, err = s.builder.Build(s.ctx, plan); err != nil {
		return b, err
	}
	if b.manifests, err = b.YAML(); err != nil {
		return b, err
	}
	return b, s.ctx.Err()
}

// build runs both phases, and prints the warnings.
func (s *session) build(target string) (built, error) {
	b, err := s.buildQuietly(target)
	for _, notice := range b.deprecations {
		s.once(notice + "\n")
	}
	s.printWarnings(b.Warnings)
	return b, err
}

// each calls work for all targets concurrently, and returns their errors in order.
func (s *session) each(targets []string, work func(i int, target string) error) []error {
	errs := make([]error, len(targets))
	var group errgroup.Group
	group.SetLimit(max(s.jobs, runtime.GOMAXPROCS(0))) // most may be waiting for a plugin
	var mu sync.Mutex
	done := 0
	for i, target := range targets {
		group.Go(func() error {
			if errs[i] = s.ctx.Err(); errs[i] == nil {
				errs[i] = work(i, target)
			}
			mu.Lock()
			defer mu.Unlock()
			done++
			s.showProgress(targetProgress, done, len(targets))
			return nil
		})
	}
	_ = group.Wait() // the errors are in errs
	return errs
}

// cutPattern returns DIR of DIR/... .
func cutPattern(arg string) (dir string, ok bool) {
	if filepath.Base(arg) != "..." {
		return arg, false
	}
	return filepath.Dir(arg), true
}

// expand replaces each DIR/... by its targets, and drops repeats.
func (s *session) expand(args []string) (targets []string, err error) {
	seen := map[string]bool{}
	for _, arg := range args {
		found := []string{arg}
		if dir, ok := cutPattern(arg); ok {
			if found, err = s.reader.Targets(dir); err != nil {
				return nil, err
			}
			if len(found) == 0 {
				return nil, diag.Errorf(diag.Pos{}, "there is no kustomization to build in or below %s", dir).
					WithHint("Components, hidden folders and prepared folders are not targets")
			}
		}
		targets = append(targets, slices.DeleteFunc(found, func(target string) bool {
			repeat := seen[filepath.Clean(target)]
			seen[filepath.Clean(target)] = true
			return repeat
		})...)
	}
	return targets, nil
}

// summarize names the targets that failed. It returns nil if none did.
func summarize(targets []string, errs []error) error {
	var failed []string
	for i, err := range errs {
		if err != nil {
			failed = append(failed, targets[i])
		}
	}
	if len(failed) == 0 {
		return nil
	}
	return diag.Errorf(diag.Pos{}, "%d of %d targets failed: %s", len(failed), len(targets), strings.Join(failed, ", "))
}
