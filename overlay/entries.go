package overlay

import (
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/kfile"
	"kgen/internal/layer"
)

func configPaths(k *types.Kustomization, role layer.Role) []string {
	switch role {
	case layer.Generator:
		return k.Generators
	case layer.Transformer:
		return k.Transformers
	default:
		return k.Validators
	}
}

func (l *reading) readConfigs(role layer.Role) {
	var inline, named []layer.Entry
	field := string(role) + "s"
	for i, item := range configPaths(&l.File.Plain, role) {
		e := kfile.Entry{Path: item, Pos: l.File.Pos(field, i)}
		if text, ok := l.inlineYAML(item, field, i); ok {
			inline = append(inline, layer.Entry{Entry: e, Text: text, Inline: true})
		} else {
			named = append(named, l.readEntry(e, false))
		}
	}
	l.Configs[role] = append(inline, named...)
}

// inlineYAML decides whether an item that may be a path or YAML is YAML. kustomize takes broken
// YAML for a path and reports a missing file; here it is reported as what it is.
func (l *reading) inlineYAML(item string, path ...any) (files.Text, bool) {
	text := l.File.Inline(item, path...)
	if !l.check(text.Start, text.Guard()) {
		return files.Text{}, true
	}
	_, err := text.Documents()
	if err == nil {
		return text, true
	}
	if strings.Contains(strings.TrimSpace(item), "\n") || strings.HasPrefix(item, "{") && !l.Disk.Exists(l.Join(item)) {
		l.check(text.Start, err)
		return files.Text{}, true
	}
	return files.Text{}, false
}

// readEntry tries a path as kustomize does: as a file, then a repository, then a directory.
func (l *reading) readEntry(written kfile.Entry, component bool) layer.Entry {
	e := layer.Entry{Entry: written}
	path, isRepo := e.Path, files.IsRepo(e.Path)
	e.Remote = isRepo || files.IsURL(path)
	switch {
	case path == "":
		l.check(e.Pos, diag.Errorf(e.Pos, "the entry names nothing").WithHint("give it a path, or remove it"))
		return e
	case component:
	case isRepo && files.IsURL(path):
		if text, err := l.LoadYAML(path); err == nil {
			if _, err := text.Documents(); err == nil {
				e.Text = text
				return e
			}
		}
	case isRepo && !l.Disk.Exists(l.Join(path)):
	case !l.Disk.IsDir(l.Join(path)):
		e.Remote = files.IsURL(path)
		e.Text, _ = l.loadYAML(path, e.Pos)
		return e
	}
	dir, err := l.locateLayer(path, isRepo)
	if !l.check(e.Pos, err) {
		return e
	}
	child := l.reader.open(dir)
	e.Layer = &child.Layer
	if child.File != nil && child.IsComponent() != component {
		problem := diag.Errorf(e.Pos, "%s is a Component", child.Name(".")).WithHint("list it under components")
		if component {
			problem = diag.Errorf(e.Pos, "%s is not a Component", child.Name(".")).
				WithHint("list it under resources, or give it `kind: Component`")
		}
		l.check(e.Pos, problem)
	}
	return e
}

func (l *reading) locateLayer(path string, isRepo bool) (string, error) {
	if isRepo {
		return l.Disk.Fetch(path)
	}
	if filepath.IsAbs(path) {
		return "", diag.Errorf(diag.Pos{}, "the directory %s cannot be absolute", path).WithHint("write it relative to this kustomization")
	}
	for part := range strings.SplitSeq(filepath.ToSlash(path), "/") {
		if part != ".." && strings.Contains(part, "..") {
			return "", diag.Errorf(diag.Pos{}, "the path %q is ambiguous", path).WithHint("check the indentation of the list")
		}
	}
	if !l.Disk.IsDir(l.Join(path)) {
		l.use(path)
		return "", diag.Errorf(diag.Pos{}, "%s is not a directory", l.Name(path)).WithHint("correct the path")
	}
	dir, _, err := l.Disk.Resolve(l.Join(path))
	if clone := l.Disk.CloneOf(l.Dir); clone != nil && !files.Within(dir, clone.Dir) {
		return "", diag.Errorf(diag.Pos{}, "security: the base %q lies outside the remote repository", path).WithHint("name it by its own URL")
	}
	return dir, err
}
