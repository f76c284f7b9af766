package overlay

import (
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/kustomize/api/konfig"

	"kgen/internal/diag"
	"kgen/internal/kfile"
	"kgen/internal/kust"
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

func (r *Reader) open(dir string) *reading {
	if r.readings[dir] == nil {
		r.readings[dir] = r.parse(dir)
	}
	return r.readings[dir]
}

// openAll is open for many directories, side by side.
func (r *Reader) openAll(dirs []string) []*reading {
	opened := make([]*reading, len(dirs))
	var parsers errgroup.Group
	parsers.SetLimit(runtime.GOMAXPROCS(0))
	for i, dir := range dirs {
		if opened[i] = r.readings[dir]; opened[i] == nil {
			parsers.Go(func() error { opened[i] = r.parse(dir); return nil })
		}
	}
	_ = parsers.Wait() // each reading holds its own problems
	for _, l := range opened {
		r.readings[l.Dir] = l
	}
	return opened
}

// parse reads the kustomization file in dir, but nothing that it names.
func (r *Reader) parse(dir string) *reading {
	l := &reading{reader: r}
	l.Root = source.Root{Disk: r.disk, Dir: dir}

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

func (l *reading) use(paths ...string) {
	for _, path := range paths {
		l.inputs = append(l.inputs, l.Inputs(path)...)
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
	if slices.ContainsFunc(l.Patches, func(p *layer.Patch) bool { return len(p.Docs) > 0 }) {
		kust.ExpectSchema() // a strategic merge will need it
	}
	l.checkOtherFiles()
}
