package phase1

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"kgen/internal/diag"
	"kgen/internal/layer"
	"kgen/internal/source"
)

// pathLeaf is a string of a config that names a file or a directory.
type pathLeaf struct {
	leaf
	field string
	key   string // the "key=" before the path, if there is one
	path  string
}

// pathFinder tells which strings of a config are paths.
type pathFinder struct {
	kind
	declaring *layer.Layer
	guesses   bool // nothing says which fields hold paths
}

// newPathFinder goes by the first kgen/paths among values, else by their kind.
func newPathFinder(declaring *layer.Layer, values ...object) pathFinder {
	known, ok := knownKind(idOf(values[0]))
	for _, value := range values {
		if fields, said := annotation(value, pathsAnnotation); said {
			listed := strings.FieldsFunc(text(fields), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
			return pathFinder{kind: kind{keyedPaths: listed}, declaring: declaring}
		}
	}
	return pathFinder{kind: known, declaring: declaring, guesses: !ok}
}

func (f pathFinder) find(value object) (found []pathLeaf) {
	eachLeaf(value, func(field string, l leaf) {
		if p, ok := f.path(field, l); ok {
			found = append(found, p)
		}
	})
	return found
}

func (f pathFinder) path(field string, l leaf) (pathLeaf, bool) {
	written, _ := l.value.(string)
	p := pathLeaf{leaf: l, field: field, path: written}
	switch {
	case written == "" || source.IsURL(written):
		return p, false
	case field == "argsFromFile" || slices.Contains(f.paths, field):
		return p, true
	case slices.Contains(f.keyedPaths, field):
		if key, path, keyed := strings.Cut(written, "="); keyed && !f.namesSomething(l.writer, written) {
			p.key, p.path = key+"=", path
		}
		return p, !source.IsURL(p.path)
	case slices.Contains(f.maybePaths, field):
		return p, f.namesSomething(l.writer, written)
	}
	return p, f.guesses && !isHeader(field) && looksLikePath(written) && f.namesSomething(l.writer, written)
}

func isHeader(field string) bool {
	return field == "apiVersion" || field == "kind" || strings.HasPrefix(field, "metadata.")
}

// looksLikePath leaves out absolute paths, which mean the same in every layer and are as often
// somewhere else, such as in a container.
func looksLikePath(text string) bool {
	return !filepath.IsAbs(text) && (strings.Contains(text, "/") || filepath.Ext(text) != "")
}

func (f pathFinder) namesSomething(writer *layer.Layer, path string) bool {
	return exists(writer, path) || exists(f.declaring, path)
}

func exists(l *layer.Layer, path string) bool { return l.Disk.Exists(l.Join(path)) }

// mentions returns what text could name in a layer: whole, by one of its words, or as a glob.
func mentions(l *layer.Layer, text string) (string, bool) {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`=,:;"'`, r) })
	for _, word := range append(words, text) {
		if word == "" || filepath.IsAbs(word) {
			continue
		}
		if exists(l, word) {
			return word, true
		}
		if strings.ContainsAny(word, "*?[") {
			if matches, _ := fs.Glob(os.DirFS(l.Dir), filepath.ToSlash(filepath.Clean(word))); len(matches) > 0 {
				return matches[0], true
			}
		}
	}
	return "", false
}

// workingLayer returns where a plugin runs: in the layer that wrote all of its paths, if one did.
func (f pathFinder) workingLayer(value object, paths []pathLeaf) *layer.Layer {
	if len(paths) == 0 || slices.ContainsFunc(paths, func(p pathLeaf) bool { return p.writer != paths[0].writer }) {
		return f.declaring
	}
	working := paths[0].writer
	if working == f.declaring {
		return working
	}
	// A string that only may be a path of the declaring layer's, such as a bare folder, stays valid.
	f.eachOtherString(value, func(_ string, l leaf) {
		if l.writer == f.declaring && exists(f.declaring, text(l)) {
			working = f.declaring
		}
	})
	return working
}

// eachOtherString visits the strings that were guessed not to be paths.
func (f pathFinder) eachOtherString(value object, visit func(field string, l leaf)) {
	eachLeaf(value, func(field string, l leaf) {
		if written, _ := l.value.(string); written != "" && f.guesses && !isHeader(field) {
			if _, isPath := f.path(field, l); !isPath {
				visit(field, l)
			}
		}
	})
}

// checkOtherStrings refuses a string of an overlay's that the plugin might take for a file of
// another layer, which would put one environment's secret in another.
func (f pathFinder) checkOtherStrings(value object, working *layer.Layer) (problems []error) {
	f.eachOtherString(value, func(field string, l leaf) {
		if l.writer == f.declaring {
			return
		}
		for _, other := range []*layer.Layer{f.declaring, working} {
			if name, ok := mentions(other, text(l)); ok && other != l.writer {
				problems = append(problems, diag.Errorf(l.pos, "cannot tell whether %q of %s is a path: it could name %s, which belongs to another layer", field, idOf(value), other.Name(name)).
					WithHint("list the fields that hold paths in the annotation `%s: %s`, or leave it empty if none does", pathsAnnotation, field))
				return
			}
		}
	})
	return problems
}

// rebase spells a path that writer wrote so that it counts from working.
func rebase(path string, writer, working *layer.Layer) string {
	if writer == working || filepath.IsAbs(path) {
		return path
	}
	rel, err := filepath.Rel(working.Dir, writer.Join(path))
	if err != nil {
		return writer.Join(path)
	}
	return rel
}
