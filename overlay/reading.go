package overlay

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"kgen/internal/diag"
	"kgen/internal/kfile"
	"kgen/internal/layer"
	"kgen/internal/source"
)

// reading is one layer, with what reading it turned up.
type reading struct {
	layer.Layer
	reader   *Reader
	linked   bool // the files and layers that it names are read too
	inputs   []string
	problems []error
}

// open parses the kustomization file in dir, but nothing that it names.
func (r *Reader) open(dir string) *reading {
	if known := r.readings[dir]; known != nil {
		return known
	}
	l := &reading{reader: r}
	l.Root = source.Root{Disk: r.disk, Dir: dir}
	r.readings[dir] = l

	names := konfig.RecognizedKustomizationFileNames()
	present := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !r.disk.Exists(l.Join(name)) || r.disk.IsDir(l.Join(name))
	})
	if len(present) != 1 {
		l.use(names...)
		problem := diag.Errorf(diag.Pos{}, "%s has no kustomization file", l.Name(".")).
			WithHint("create one named %s", strings.Join(names, ", or "))
		if len(present) > 1 {
			problem = diag.Errorf(diag.Pos{}, "%s has several kustomization files: %s", l.Name("."), strings.Join(present, ", ")).
				WithHint("keep one")
		}
		l.problems = append(l.problems, problem)
		return l
	}
	l.FileName = present[0]
	text, ok := l.loadYAML(l.FileName, diag.Pos{})
	if !ok {
		return l
	}
	var err error
	if l.File, err = kfile.Parse(text); !l.check(text.Start, err) {
		return l
	}
	if l.File.Empty {
		l.check(text.Start, diag.Errorf(text.Start, "the kustomization is empty").WithHint("list something under resources"))
	}
	l.Policy = l.File.OnCollision.Over(r.policy)
	return l
}

// check records err, if there is one, and reports whether all is well.
func (l *reading) check(pos diag.Pos, err error) bool {
	if err == nil {
		return true
	}
	for _, problem := range diag.Split(err) {
		l.problems = append(l.problems, diag.At(pos, problem))
	}
	return false
}

// use records inputs, both as they are spelt and as their symlinks resolve.
func (l *reading) use(paths ...string) {
	for _, path := range paths {
		if !source.IsURL(path) {
			resolved, _, _ := l.Disk.Resolve(l.Join(path))
			l.inputs = append(l.inputs, l.Join(path), resolved)
		}
	}
}

func (l *reading) loadYAML(path string, pos diag.Pos) (source.Text, bool) {
	l.use(path)
	text, err := l.LoadYAML(path)
	if !l.check(pos, err) {
		return source.Text{}, false // it may not be safe to parse
	}
	return text, true
}

// link reads the files that the kustomization names, and opens the layers.
func (l *reading) link() {
	if l.linked || l.File == nil {
		return
	}
	l.linked = true
	for _, e := range l.File.Entries {
		l.Resources = append(l.Resources, l.readEntry(e, false))
	}
	for i, path := range l.File.Plain.Components {
		l.Components = append(l.Components, l.readEntry(kfile.Entry{Path: path, Pos: l.File.Pos("components", i)}, true))
	}
	l.Configs = map[layer.Role][]layer.Entry{}
	for _, role := range layer.Roles {
		l.readConfigs(role)
	}
	l.readPatches()
	l.checkOtherFiles()
}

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
func (l *reading) inlineYAML(item string, path ...any) (source.Text, bool) {
	text := l.File.Inline(item, path...)
	if !l.check(text.Start, text.Guard()) {
		return source.Text{}, true
	}
	_, err := text.Documents()
	if err == nil {
		return text, true
	}
	if strings.Contains(strings.TrimSpace(item), "\n") || strings.HasPrefix(item, "{") && !l.Disk.Exists(l.Join(item)) {
		l.check(text.Start, err)
		return source.Text{}, true
	}
	return source.Text{}, false
}

// readEntry tries a path as kustomize does: as a file, then a repository, then a directory.
func (l *reading) readEntry(written kfile.Entry, component bool) layer.Entry {
	e := layer.Entry{Entry: written}
	path, isRepo := e.Path, source.IsRepo(e.Path)
	e.Remote = isRepo || source.IsURL(path)
	switch {
	case path == "":
		l.check(e.Pos, diag.Errorf(e.Pos, "the entry names nothing").WithHint("give it a path, or remove it"))
		return e
	case component:
	case isRepo && source.IsURL(path):
		if text, err := l.LoadYAML(path); err == nil {
			if _, err := text.Documents(); err == nil {
				e.Text = text
				return e
			}
		}
	case isRepo && !l.Disk.Exists(l.Join(path)):
	case !l.Disk.IsDir(l.Join(path)):
		e.Remote = source.IsURL(path)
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
	if clone := l.Disk.CloneOf(l.Dir); clone != nil && !source.Within(dir, clone.Dir) {
		err = errors.Join(err, fmt.Errorf("security: the base %q lies outside the remote repository", path))
	}
	return dir, err
}
