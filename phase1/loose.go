package phase1

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"kgen/internal/diag"
	"kgen/internal/layer"
)

// loose is text that a plugin gets as it is, and might take for a path. It cannot be rebased, so it
// is only safe if it names nothing, or the plugin runs in its writer's directory.
type loose struct {
	leaf
	field string
	// argument marks text that is passed on the command line, which kgen/paths does not cover.
	argument bool
}

// looseStrings returns the strings and keys that were guessed not to be paths, and the arguments.
func (f pathFinder) looseStrings(value object, paths []pathLeaf) (found []loose) {
	for _, p := range paths {
		if p.field == "argsFromFile" {
			content, _ := p.writer.LoadText(p.path) // checkInput reports a missing file
			found = append(found, loose{leaf{string(content), p.pos, p.writer}, p.field, true})
		}
	}
	found = append(found, looseArguments(value)...)
	if !f.guesses {
		return found
	}
	eachLeaf(value, func(field string, l leaf) {
		if written, _ := l.value.(string); written != "" && !isHeader(field) {
			if _, isPath := f.path(field, l); !isPath {
				found = append(found, loose{leaf: l, field: field})
			}
		}
	})
	return append(found, keysLikePaths(with(value, nil, "metadata"))...)
}

func keysLikePaths(value any) (found []loose) {
	switch value := value.(type) {
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if l, ok := value[key].(leaf); ok && looksLikePath(key) {
				found = append(found, loose{leaf: leaf{key, l.pos, l.writer}, field: key})
			}
			found = append(found, keysLikePaths(value[key])...)
		}
	case list:
		for _, item := range value {
			found = append(found, keysLikePaths(item)...)
		}
	}
	return found
}

// mentions returns what text could name in a layer: whole, by one of its words, or as a glob.
func mentions(l *layer.Layer, text string) (string, bool) {
	words := strings.FieldsFunc(strings.ReplaceAll(text, "file://", " "), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`=,:;"'@<>()`, r)
	})
	words = slices.DeleteFunc(words, func(word string) bool { return strings.Trim(word, "*?.") == "" }) // as in a cron schedule, or "jq ."
	for _, word := range append(words, text) {
		if word == "" || filepath.IsAbs(word) {
			continue
		}
		if exists(l, word) {
			return word, true
		}
		if strings.ContainsAny(word, "*?[") {
			dir, pattern := l.Dir, filepath.ToSlash(filepath.Clean(word))
			for strings.HasPrefix(pattern, "../") {
				dir, pattern = filepath.Dir(dir), pattern[len("../"):]
			}
			if matches, _ := fs.Glob(os.DirFS(dir), pattern); len(matches) > 0 {
				return filepath.Join(dir, matches[0]), true
			}
		}
	}
	return "", false
}

// workingLayer returns where a plugin runs: in the layer that wrote all of its paths, if one did
// and that leaves the meaning of the declaring layer's loose strings alone.
func workingLayer(declaring *layer.Layer, paths []pathLeaf, others []loose) *layer.Layer {
	if len(paths) == 0 || slices.ContainsFunc(paths, func(p pathLeaf) bool { return p.writer != paths[0].writer }) {
		return declaring
	}
	writer := paths[0].writer
	if writer == declaring || slices.ContainsFunc(others, func(s loose) bool {
		_, atHome := mentions(declaring, text(s.leaf))
		_, away := mentions(writer, text(s.leaf))
		return s.writer == declaring && (atHome || away)
	}) {
		return declaring
	}
	return writer
}

// check refuses an overlay's loose string that could name a file of another layer, which would put
// one environment's secret in another.
func (s loose) check(id layer.ID, declaring, working *layer.Layer) error {
	if s.writer == declaring || s.argument && s.writer == working {
		return nil
	}
	for _, other := range []*layer.Layer{declaring, working} {
		name, ok := mentions(other, text(s.leaf))
		if !ok || other == s.writer {
			continue
		}
		problem := diag.Errorf(s.pos, "cannot tell whether %q of %s holds a path: it could name %s, which belongs to another layer", s.field, id, other.Name(name))
		if s.argument {
			return problem.WithHint("give the file in a field of the config, or as ./file in an argument of its own")
		}
		return problem.WithHint("annotate the config with `%s`, listing every field whose whole value is a path; \"\" means none", pathsAnnotation)
	}
	return nil
}
