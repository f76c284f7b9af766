package workspace

import (
	"path/filepath"
	"slices"

	"kgen/cmd/kgen/internal/output"
	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/jsonptr"
)

// SettingsFile is the name of the file that holds Settings.
const SettingsFile = ".kgen.yaml"

// Settings are the content of a .kgen.yaml. A pull request can edit it, so no field may grant a
// permission. The zero value stands for no file.
type Settings struct {
	Dir string // that holds the file; absolute

	Targets     []Pattern // nil leaves it to kgen to find them
	Exclude     []Pattern
	DiffIgnore  []jsonptr.Field
	CheckIgnore []IgnoredRule
}

// IgnoredRule is an item of check.ignore.
type IgnoredRule struct {
	Rule    string
	Pos     diag.Pos  // of the rule's name
	Targets []Pattern // nil for all
}

// LoadSettings reads the nearest settings in dir or above it, up to the top of a git work tree.
func LoadSettings(dir string) (*Settings, error) {
	return findSettings(output.Resolve(dir), func(dir string) bool { return exists(filepath.Join(dir, ".git")) })
}

func findSettings(dir string, isTop func(string) bool) (*Settings, error) {
	for !exists(filepath.Join(dir, SettingsFile)) {
		if isTop(dir) || filepath.Dir(dir) == dir {
			return &Settings{}, nil
		}
		dir = filepath.Dir(dir)
	}
	text, err := files.Root{Disk: files.NewDisk(true, nil), Dir: dir}.LoadYAML(SettingsFile)
	if err != nil {
		return nil, err
	}
	settings, err := parseSettings(text)
	if err != nil {
		return nil, err
	}
	settings.Dir = dir
	return settings, nil
}

// Matches reports whether one of the file's patterns names a directory.
func (s *Settings) Matches(patterns []Pattern, dir string) bool {
	if len(patterns) == 0 {
		return false
	}
	return s.matchesAbsolute(patterns, output.Resolve(dir))
}

func (s *Settings) matchesAbsolute(patterns []Pattern, dir string) bool {
	inside, ok := rebase(dir, s.Dir, ".")
	return ok && slices.ContainsFunc(patterns, func(p Pattern) bool { return p.matches(filepath.ToSlash(inside)) })
}
