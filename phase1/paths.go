package phase1

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/layer"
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
			return pathFinder{kind: kind{keyedPaths: splitFields(fields)}, declaring: declaring}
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
	case written == "" || files.IsURL(written):
		return p, false
	case field == "argsFromFile" || slices.Contains(f.paths, field):
		return p, true
	case slices.Contains(f.keyedPaths, field):
		if key, path, keyed := strings.Cut(written, "="); keyed && !f.namesSomething(l.writer, written) {
			p.key, p.path = key+"=", path
		}
		return p, !files.IsURL(p.path)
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
	return !filepath.IsAbs(text) && (strings.Contains(text, "/") || len(filepath.Ext(text)) > 1)
}

func (f pathFinder) namesSomething(writer *layer.Layer, path string) bool {
	return exists(writer, path) || exists(f.declaring, path)
}

func exists(l *layer.Layer, path string) bool { return l.Disk.Exists(l.Join(path)) }

// checkListed refuses a field of kgen/paths that seems misspelt, since it would switch off all care
// for the field that was meant.
func checkListed(value object) error {
	listed, said := annotation(value, pathsAnnotation)
	if !said {
		return nil
	}
	names := splitFields(listed)
	var fields []string
	eachLeaf(value, func(field string, _ leaf) { fields = append(fields, field) })
	unlisted := slices.DeleteFunc(slices.Clone(fields), func(field string) bool { return isHeader(field) || slices.Contains(names, field) })
	for _, name := range names {
		if closest := diag.Closest(name, unlisted); closest != "" && !slices.Contains(fields, name) {
			return diag.Errorf(listed.pos, "%s lists %q, which %s does not have", pathsAnnotation, name, idOf(value)).
				WithHint("did you mean %q?", closest)
		}
	}
	return nil
}

func splitFields(listed leaf) []string {
	return strings.FieldsFunc(text(listed), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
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
