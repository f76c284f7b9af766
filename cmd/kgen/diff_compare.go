package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"kgen/cmd/kgen/internal/diff"
	"kgen/cmd/kgen/internal/output"
	"kgen/internal/files"
	"kgen/internal/jsonptr"
	"kgen/internal/resolved"
	"kgen/internal/sops"
	"kgen/internal/trace"
	"kgen/internal/value"
)

// compare takes nil for a side that is empty.
func (s *session) compare(before, after *built, ignore []jsonptr.Field) []diff.Difference {
	var sides [2]diff.Build
	secretKeys := map[string]bool{}
	for i, b := range []*built{before, after} {
		if b != nil {
			sides[i] = sideOf(b.Trace)
			maps.Copy(secretKeys, b.Trace.SecretKeys)
		}
	}
	return diff.Compare(sides[0], sides[1], diff.Options{Ignore: ignore, SecretKey: func(key string) bool { return secretKeys[key] }})
}

func sideOf(build *trace.Build) (side diff.Build) {
	for _, r := range build.Resources {
		compared := diff.Resource{Content: withSecretsWrapped(r.Value)}
		for _, id := range r.IDs {
			compared.Names = append(compared.Names, id.Name)
		}
		side.Resources = append(side.Resources, compared)
	}
	for c := range build.Root.AllConfigs() {
		// Placeholders show the Secrets in an unknown plugin's files, but not what else it would do.
		if slices.Contains(build.NotRun, c) || build.Keyless && isUnknownPlugin(c) {
			side.Configs = append(side.Configs, withFiles(c))
		}
	}
	return side
}

func withSecretsWrapped(content value.Map) value.Map {
	return value.MapScalars(content, func(_ string, s value.Scalar) any {
		if s.Secret || sops.HoldsCiphertext([]byte(s.Text())) {
			return diff.Secret{Value: s.Value}
		}
		return s.Value
	}).(value.Map)
}

// filesField is added to a config that did not run, so that a change in a file that it names shows.
const filesField = "kgen/files"

func withFiles(c *resolved.Config) diff.Resource {
	digests := map[string]any{}
	if c.Chart != nil && c.Chart.Repo == "" { // one with a repo may be pulled on one side only
		addDigests(digests, c.Chart.Dir(), c.Dir)
	}
	for _, input := range c.Inputs {
		if c.Chart == nil || input.Field != "chartHome" {
			addDigests(digests, input.Abs(), c.Dir)
		}
	}
	content := withSecretsWrapped(c.Value)
	if len(digests) > 0 {
		content[filesField] = digests
	}
	return diff.Resource{Content: content, Names: []string{c.Name}}
}

// addDigests adds each file in or below input, by its path from dir. A digest is secret, since it
// would let anyone test a guess at the content.
func addDigests(digests map[string]any, input, dir string) {
	disk, top := files.NewDisk(true, nil), output.Resolve(input)
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		if content, err := disk.ReadFile(path); err == nil {
			name, _ := filepath.Rel(dir, input+path[len(top):])
			digests[filepath.ToSlash(name)] = diff.Secret{Value: fmt.Sprintf("%x", sha256.Sum256(content))}
		}
		return nil
	})
}
