package main

import (
	"errors"
	"path/filepath"

	"kgen/cmd/kgen/internal/workspace"
	"kgen/internal/diag"
	"kgen/internal/resolved"
	"kgen/overlay"
)

// workspace reads the settings on first use, so that a mistake in them cannot fail a plain build.
func (s *session) workspace() (*workspace.Workspace, error) {
	if s.chooser != nil {
		return s.chooser, nil
	}
	settings, err := workspace.LoadSettings(".")
	if err != nil {
		return nil, err
	}
	// This reader finds targets and their inputs, which takes no remote ones. No build uses its trees.
	offline := s.reading
	offline.Offline, offline.SkipUnfetched = true, true
	reader, err := overlay.NewReader(offline)
	if err != nil {
		return nil, err
	}
	s.chooser = &workspace.Workspace{Settings: settings, Reader: reader, Warn: s.warnOfChoice}
	return s.chooser, nil
}

// warnOfChoice is for a warning that belongs to no target. With --strict, refusal returns it.
func (s *session) warnOfChoice(warning error) {
	if s.strict {
		_, fault := resolved.Strictly([]error{warning})
		s.refusals = append(s.refusals, fault)
	} else {
		s.console.printWarnings([]error{warning})
	}
}

func (s *session) refusal() error { return errors.Join(s.refusals...) }

// namesMany goes by the arguments' form, so that a command's output has one shape however many
// targets a pattern finds.
func namesMany(args []string) bool {
	_, isPattern := workspace.CutPattern(args[0])
	return len(args) > 1 || isPattern
}

// expand replaces each DIR/... by its targets, and drops repeats.
func (s *session) expand(args []string) (targets []string, err error) {
	seen := map[string]bool{}
	for _, arg := range args {
		found := []string{arg}
		if dir, isPattern := workspace.CutPattern(arg); isPattern {
			if found, err = s.targetsIn(dir); err != nil {
				return nil, err
			}
		}
		for _, target := range found {
			if !seen[filepath.Clean(target)] {
				seen[filepath.Clean(target)] = true
				targets = append(targets, target)
			}
		}
	}
	return targets, nil
}

func (s *session) targetsIn(dir string) ([]string, error) {
	chooser, err := s.workspace()
	if err != nil {
		return nil, err
	}
	targets, err := chooser.Targets(dir)
	if err != nil || len(targets) > 0 {
		return targets, err
	}
	problem := diag.Errorf(diag.Pos{}, "there is no kustomization to build in or below %s", dir)
	if chooser.Settings.Targets != nil || chooser.Settings.Exclude != nil {
		return nil, problem.WithHint("see targets and exclude in %s, or name a directory without /...", filepath.Join(chooser.Settings.Dir, workspace.SettingsFile))
	}
	return nil, problem.WithHint("Components, hidden folders and prepared folders are not targets")
}
