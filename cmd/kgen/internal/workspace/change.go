package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"kgen/internal/files"
	"kgen/internal/fspath"
)

// Change is a set of files and folders that were changed, added or deleted.
type Change struct {
	paths []string // as given
	// Both lead from an absolute path to indexes in paths.
	at, below map[string][]int
}

// NewChange returns the change of some paths, which need not exist.
func NewChange(paths []string) *Change {
	c := &Change{paths: paths, at: map[string][]int{}, below: map[string][]int{}}
	for i, given := range paths {
		link := filepath.Join(fspath.Resolve(filepath.Dir(given)), filepath.Base(given))
		spellings := slices.Compact([]string{link, fspath.Resolve(given)})
		for _, name := range konfig.RecognizedKustomizationFileNames() {
			if files.IsKustomizationName(link) && name != filepath.Base(link) { // a second one breaks the directory
				spellings = append(spellings, filepath.Join(filepath.Dir(link), name))
			}
		}
		for _, path := range spellings {
			c.at[path] = append(c.at[path], i)
			for _, dir := range fspath.Parents(path) {
				c.below[dir] = append(c.below[dir], i)
			}
		}
	}
	return c
}

// Reaches reports whether a build with these inputs reads any of the change.
func (c *Change) Reaches(inputs []string) bool { return len(c.readBy(inputs)) > 0 }

// readBy returns the given paths that are an input, lie in one, or are a folder that holds one.
func (c *Change) readBy(inputs []string) (read []string) {
	for _, input := range inputs {
		for _, i := range slices.Concat(c.atOrAbove(input), c.below[input]) {
			read = append(read, c.paths[i])
		}
	}
	return read
}

// holds reports whether an absolute path is one of the change's, or lies in one.
func (c *Change) holds(path string) bool { return len(c.atOrAbove(path)) > 0 }

func (c *Change) atOrAbove(path string) (indexes []int) {
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], filepath.Separator) {
		indexes = append(indexes, c.at[path[:end]]...)
	}
	return indexes
}

// deletions returns the part of the change that is gone.
func (c *Change) deletions(disk *files.Disk) *Change {
	return NewChange(slices.DeleteFunc(slices.Clone(c.paths), disk.Exists))
}

// without returns the rest of the change, after all that builds with these inputs read.
func (c *Change) without(inputs [][]string) *Change {
	read := map[string]bool{}
	for _, each := range inputs {
		for _, path := range c.readBy(each) {
			read[path] = true
		}
	}
	return NewChange(slices.DeleteFunc(slices.Clone(c.paths), func(path string) bool { return read[path] }))
}
