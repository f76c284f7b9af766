package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"
)

type (
	yamlMap  = map[string]any
	yamlList = []any
)

func mustYAML(value any) string {
	text, err := yaml.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// oracleTree is a tree of kustomizations, and how to build it.
type oracleTree struct {
	top            string
	flags          []string
	kustomizations map[string]yamlMap // by folder
	files          map[string]string
	configFeatures []string // those of oracleConfigFeatures that it uses
	mistake        string   // why it should not build, if that is on purpose
}

// GoString keeps rapid's log short.
func (t *oracleTree) GoString() string { return fmt.Sprintf("%d layers", len(t.kustomizations)) }

func (t *oracleTree) args() []string {
	return slices.Concat([]string{"build"}, t.flags, []string{t.top})
}

func (t *oracleTree) features() []string {
	features := slices.Clone(t.configFeatures)
	for _, fields := range t.kustomizations {
		features = slices.AppendSeq(features, maps.Keys(fields))
	}
	return features
}

func (t *oracleTree) allFiles() map[string]string {
	files := maps.Clone(t.files)
	for dir, fields := range t.kustomizations {
		files[dir+"/kustomization.yaml"] = mustYAML(fields)
	}
	return files
}

func (t *oracleTree) write(dir string) error {
	for name, content := range t.allFiles() {
		path := filepath.Join(dir, name)
		mode := os.FileMode(0o600)
		if strings.HasPrefix(content, "#!") {
			mode = 0o700
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), mode); err != nil {
			return err
		}
	}
	return nil
}

func (t *oracleTree) archive() []byte {
	archive := &txtar.Archive{Comment: fmt.Appendf(nil,
		"# Make the scripts executable, then:\n# KUSTOMIZE_PLUGIN_HOME=$PWD/plugins kgen %s\n", strings.Join(t.args(), " "))}
	files := t.allFiles()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		archive.Files = append(archive.Files, txtar.File{Name: name, Data: []byte(files[name])})
	}
	return txtar.Format(archive)
}

// reduce takes out each field, entry and file without which the tree still fails.
func (t *oracleTree) reduce(stillFails func() bool) {
	for range 3 { // what one removal frees may have had its turn already
		for _, dir := range slices.Sorted(maps.Keys(t.kustomizations)) {
			if !tryWithout(t.kustomizations, dir, stillFails) {
				reduceFields(t.kustomizations[dir], stillFails)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.files)) {
		tryWithout(t.files, name, stillFails)
	}
}

func reduceFields(fields yamlMap, stillFails func() bool) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if tryWithout(fields, name, stillFails) {
			continue
		}
		entries, _ := fields[name].(yamlList)
		for i := len(entries) - 1; i >= 0 && len(entries) > 1; i-- {
			fewer := slices.Delete(slices.Clone(entries), i, i+1)
			fields[name] = fewer
			if stillFails() {
				entries = fewer
			}
			fields[name] = entries
		}
	}
}

// tryWithout deletes a key, and puts it back unless the tree still fails.
func tryWithout[V any](values map[string]V, key string, stillFails func() bool) bool {
	value := values[key]
	delete(values, key)
	if stillFails() {
		return true
	}
	values[key] = value
	return false
}
