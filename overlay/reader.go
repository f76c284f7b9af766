package overlay

import (
	"errors"
	"sync"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/kfile"
	"kgen/internal/layer"
)

// Options apply to every layer that a Reader reads.
type Options struct {
	// Unrestricted lets a kustomization load files from outside its directory, like kustomize's
	// --load-restrictor LoadRestrictionsNone.
	Unrestricted bool
	// OnCollision holds rules of the form "merge" or "Kind=error", like --on-collision.
	OnCollision []string
}

// Reader reads trees. It reads each file and fetches each remote base once, so use a new Reader to
// see later changes. It is safe for concurrent use.
type Reader struct {
	disk   *files.Disk
	policy kfile.Policy

	readings sync.Map // directory → *reading
}

// NewReader returns a Reader, which must be closed after the last of its trees is built.
func NewReader(options Options) (*Reader, error) {
	policy, err := kfile.ParsePolicy(options.OnCollision)
	if err != nil {
		return nil, err
	}
	return &Reader{disk: files.NewDisk(options.Unrestricted), policy: policy}, nil
}

// Close removes the clones of remote bases.
func (r *Reader) Close() error { return r.disk.Close() }

// Tree is a kustomization with all the layers below it.
type Tree struct {
	// Root is for kgen's other packages. Its type may change in any release.
	Root *layer.Layer
	// Inputs are the absolute paths that the tree reads, or would read if they existed.
	Inputs []string
	// Warnings are likely mistakes that do not stop a build.
	Warnings []error
	// Deprecations are kustomize's notices about old fields, each once.
	Deprecations []string
}

// Load reads the tree of a directory or a git URL. The error joins every problem that was found.
// With an error the Tree has no Root, but still has its Inputs.
func (r *Reader) Load(target string) (*Tree, error) {
	dir, err := r.locateTarget(target)
	if err != nil {
		return &Tree{}, err
	}
	root := r.open(dir)
	root.linkAll()
	s := newSurvey(r)
	s.visit(root, diag.Pos{})
	if len(s.problems) > 0 {
		return &s.tree, errors.Join(append(s.problems, root.BrokenFiles()...)...)
	}
	s.tree.Root = &root.Layer
	return &s.tree, nil
}

func (r *Reader) locateTarget(target string) (string, error) {
	if files.IsRepo(target) {
		return r.disk.Fetch(target)
	}
	dir, info, err := r.disk.Resolve(target)
	if err != nil || !info.IsDir() {
		return "", diag.Errorf(diag.Pos{}, "%s is not a directory", target).
			WithHint("name a directory that holds a kustomization.yaml")
	}
	return dir, nil
}
