package kust

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kgen/internal/files"
)

// Step looks at the resources that kustomize has gathered so far, and may change them.
type Step func(resmap.ResMap) error

// virtual starts every name that exists only in a view.
const virtual = ".kgen-virtual-"

const stepMark = virtual + "step-"

// View is the tree as one run of kustomize sees it.
type View struct {
	// OnFailure words an error of kustomize's. For a transformer, returning nil lets the build go on.
	OnFailure func(Failure) error

	disk  *files.Disk
	names int
	steps []Step

	files map[string]func() ([]byte, error)
	dirs  map[string]bool
	links map[string]string

	visits  []visit // still to come
	entered bool    // kustomize has looked up the directory of the next visit

	interrupted func() error
	current     string // the directory that kustomize was last seen in
	failure     error
}

type visit struct {
	dir, file     string
	kustomization *types.Kustomization
}

// NewView returns a view that shows the disk as it is.
func NewView(disk *files.Disk) *View {
	return &View{
		disk:  disk,
		files: map[string]func() ([]byte, error){},
		dirs:  map[string]bool{},
		links: map[string]string{},
	}
}

// Rewrite serves k as the kustomization file of dir, for one visit. kustomize reads that file once
// for each path to it, depth first, and Rewrite must be called in the same order. k may change
// until Run.
func (v *View) Rewrite(dir, fileName string, k *types.Kustomization) {
	file, _, _ := v.disk.Resolve(filepath.Join(dir, fileName))
	v.visits = append(v.visits, visit{dir, file, k})
}

// Step returns a path that, as an entry of any patch field, calls step in that patch's place.
func (v *View) Step(step Step) string {
	v.steps = append(v.steps, step)
	return stepMark + strconv.Itoa(len(v.steps)-1)
}

// AddDir adds a virtual directory with the kustomization k to parent, and returns its name.
func (v *View) AddDir(parent string, k *types.Kustomization) string {
	name := v.newName()
	dir := filepath.Join(parent, name)
	v.dirs[dir] = true
	v.files[filepath.Join(dir, konfig.DefaultKustomizationFileName())] = func() ([]byte, error) { return marshal(k) }
	return name
}

// AddFile adds a virtual file to parent, and returns its name.
func (v *View) AddFile(parent string, content []byte) string {
	return v.addFile(parent, func() ([]byte, error) { return content, nil })
}

// AddTrigger is AddFile for an empty file that calls action when kustomize reads it.
func (v *View) AddTrigger(parent string, action func() error) string {
	return v.addFile(parent, func() ([]byte, error) { return nil, v.fail(action()) })
}

func (v *View) addFile(parent string, content func() ([]byte, error)) string {
	name := v.newName()
	v.files[filepath.Join(parent, name)] = content
	return name
}

// AddLink adds a virtual symlink to the directory target to parent, and returns its name.
func (v *View) AddLink(parent, target string) string {
	name := v.newName()
	v.links[filepath.Join(parent, name)] = target
	return name
}

// SplitVirtual cuts a path around its last virtual name. The name is "" if there is none.
func SplitVirtual(path string) (before, name, after string) {
	start := strings.LastIndex(path, virtual)
	if start < 0 {
		return path, "", ""
	}
	name, after, _ = strings.Cut(path[start:], string(filepath.Separator))
	return path[:start], name, after
}

func (v *View) newName() string {
	v.names++
	return virtual + strconv.Itoa(v.names)
}

// realDir returns dir, or the directory that holds it if it is virtual.
func realDir(dir string) string {
	before, _, _ := SplitVirtual(dir)
	return filepath.Clean(before)
}

func marshal(k *types.Kustomization) ([]byte, error) {
	nonEmpty := *k
	nonEmpty.MetaData = &types.ObjectMeta{} // kustomize refuses a file with no field
	return json.Marshal(nonEmpty)
}

// viewFS is the View as a file system. kustomize only looks up and reads files.
type viewFS struct {
	filesys.FileSystem
	*View
}

func (v viewFS) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if before, name, after := SplitVirtual(path); name != "" {
		target, isLink := v.links[before+name]
		switch {
		case isLink:
			path = filepath.Join(target, after)
		case v.dirs[path]:
			return filesys.ConfirmedDir(path), "", nil
		case v.files[path] != nil:
			return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
		default:
			return "", "", fs.ErrNotExist
		}
	}
	resolved, info, err := v.disk.Resolve(path)
	if err != nil {
		return "", "", err
	}
	if !info.IsDir() {
		return filesys.ConfirmedDir(filepath.Dir(resolved)), filepath.Base(resolved), nil
	}
	if len(v.visits) > 0 && v.visits[0].dir == resolved {
		v.entered = true
	}
	return filesys.ConfirmedDir(resolved), "", nil
}

func (v viewFS) ReadFile(path string) ([]byte, error) {
	if _, name, _ := SplitVirtual(path); name != "" {
		if content := v.files[path]; content != nil {
			return content()
		}
		return nil, fs.ErrNotExist
	}
	// A kustomization file may also be read as data, which must not use up a visit.
	if v.entered {
		if resolved, _, _ := v.disk.Resolve(path); resolved == v.visits[0].file {
			next := v.visits[0]
			v.visits, v.entered, v.current = v.visits[1:], false, next.dir
			return marshal(next.kustomization)
		}
	}
	return v.disk.ReadFile(path)
}

func (viewFS) WriteFile(string, []byte) error { return errors.ErrUnsupported }
