package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"

	"kgen/cmd/kgen/internal/diff"
	"kgen/cmd/kgen/internal/output"
	"kgen/internal/files"
	"kgen/internal/jsonptr"
)

// compare takes nil for a side that is empty.
func (s *session) compare(before, after *built, ignore []jsonptr.Field) ([]diff.Difference, error) {
	var sides [2]diff.Build
	for i, b := range []*built{before, after} {
		if b == nil {
			continue
		}
		configs, err := notRun(*b, s.building)
		if err != nil {
			return nil, err
		}
		for _, config := range configs {
			sides[i].Configs = append(sides[i].Configs, withFiles(config))
		}
	}
	secretKey, err := s.markSecrets([2]*built{before, after}, &sides)
	if err != nil {
		return nil, err
	}
	return diff.Compare(sides[0], sides[1], diff.Options{Ignore: ignore, SecretKey: secretKey}), nil
}

// filesField is added to a config that did not run, so that a change in a file that it names shows.
const filesField = "kgen/files"

func withFiles(config planConfig) diff.Resource {
	inputs := config.inputs
	if config.chart != nil && config.chart.Repo == "" { // one with a repo may be pulled on one side only
		inputs = append([]string{config.chart.Dir}, inputs...)
	}
	digests := map[string]any{}
	for _, input := range inputs {
		addDigests(digests, input, config.dir)
	}
	content := maps.Clone(config.Content)
	if len(digests) > 0 {
		content[filesField] = digests
	}
	return diff.Resource{Content: content, Names: []string{config.Name}}
}

// addDigests adds each file in or below input, by its path from dir. A digest is secret, since it
// would let anyone test a guess at the content.
func addDigests(digests map[string]any, input, dir string) {
	disk, top := files.NewDisk(true), output.Resolve(input)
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
