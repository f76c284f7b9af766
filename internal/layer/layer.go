// Package layer is the data of a tree: what package overlay reads and both phases consume. A
// directory has one Layer however many paths lead to it, and nothing changes it once it is read.
package layer

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/kfile"
)

// Role is the field under which a config is listed.
type Role string

// The roles.
const (
	Generator   Role = "generator"
	Transformer Role = "transformer"
	Validator   Role = "validator"
)

// Roles lists the roles in the order in which kustomize runs them.
var Roles = []Role{Generator, Transformer, Validator}

// Layer is a kustomization and everything that it names.
type Layer struct {
	files.Root
	FileName string // the kustomization file, in Dir
	File     *kfile.File
	Policy   kfile.Policy // the file's, over the build's

	Resources  []Entry
	Components []Entry
	Configs    map[Role][]Entry // inline ones first, as kustomize runs them
	Patches    []*Patch         // in the order in which kustomize applies them
}

// Entry is an item of resources, sources, components or a list of configs.
type Entry struct {
	kfile.Entry
	Layer  *Layer     // for a directory or a repository
	Text   files.Text // for a file, a download or inline YAML
	Remote bool       // Path is a URL
	Inline bool
}

// IsComponent reports whether the layer works on the resources of the layer that includes it.
func (l *Layer) IsComponent() bool { return l.File.Plain.Kind == types.ComponentKind }

// AsksToMerge reports whether the kustomization itself, and not just a flag, lets an entry's
// resources of a kind merge.
func (l *Layer) AsksToMerge(e Entry, kind string) bool {
	return l.Policy.Outcome(kind, e.Behavior) == kfile.Merge &&
		l.File.OnCollision.Over(kfile.Policy{}).Outcome(kind, e.Behavior) == kfile.Merge
}

// Entries returns every entry of the layer.
func (l *Layer) Entries() []Entry {
	return slices.Concat(l.Resources, l.Configs[Generator], l.Components, l.Configs[Transformer], l.Configs[Validator])
}

// Below yields l and, once each, the layers whose resources it includes.
func (l *Layer) Below() iter.Seq[*Layer] {
	return func(yield func(*Layer) bool) {
		seen := map[*Layer]bool{l: true}
		for queue := []*Layer{l}; len(queue) > 0; queue = queue[1:] {
			if !yield(queue[0]) {
				return
			}
			for _, e := range slices.Concat(queue[0].Resources, queue[0].Components) {
				if e.Layer != nil && !seen[e.Layer] {
					seen[e.Layer] = true
					queue = append(queue, e.Layer)
				}
			}
		}
	}
}

// Documents parses the resource files in and below the entry, skipping any that are broken.
func (e Entry) Documents() []files.Document {
	if e.Layer == nil {
		docs, _ := e.Text.Documents()
		return docs
	}
	var docs []files.Document
	for l := range e.Layer.Below() {
		for _, file := range l.Resources {
			if file.Layer == nil {
				docs = append(docs, file.Documents()...)
			}
		}
	}
	return docs
}

// BrokenFiles parses the resource files in and below l. A build leaves that to kustomize, unless
// a plugin would start first or kustomize has failed.
func (l *Layer) BrokenFiles() (problems []error) {
	for below := range l.Below() {
		for _, e := range below.Resources {
			docs, err := e.Text.Documents()
			for _, doc := range docs {
				err = cmp.Or(err, checkMetadata(doc))
			}
			if err != nil {
				problems = append(problems, diag.Via([]diag.Pos{e.Pos}, err))
			}
		}
	}
	return problems
}

// checkMetadata finds a shape that parses, and later makes kustomize panic.
func checkMetadata(doc files.Document) error {
	metadata, _ := files.Child(doc.Node.YNode(), "metadata")
	if node, line := files.Child(metadata, "annotations"); node != nil && node.Kind == yaml.SequenceNode && len(node.Content)%2 == 1 {
		return diag.Errorf(doc.Text.At(line), "metadata.annotations must be a map, not a list").WithHint("write each as `key: value`, with no dash")
	}
	return nil
}

// ID identifies a config or a resource. Unlike resid.ResId, making one does not consult
// kustomize's global schema.
type ID struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Namespace  string `json:"namespace,omitempty"`
}

// IDOf returns a document's identity.
func IDOf(node *yaml.RNode) ID {
	return ID{node.GetApiVersion(), node.GetKind(), node.GetName(), node.GetNamespace()}
}

// Key is equal for equal identities: no namespace means the default one.
func (id ID) Key() ID {
	if id.Namespace == "" {
		id.Namespace = resid.DefaultNamespace
	}
	return id
}

// Gvk returns the group, version and kind.
func (id ID) Gvk() resid.Gvk {
	group, version := resid.ParseGroupVersion(id.APIVersion)
	return resid.Gvk{Group: group, Version: version, Kind: id.Kind}
}

// Builtin reports whether a config is for one of kustomize's own generators or transformers.
func (id ID) Builtin() bool { return id.APIVersion == "builtin" }

func (id ID) String() string {
	if id.Namespace == "" {
		return fmt.Sprintf("%s %q", id.Kind, id.Name)
	}
	return fmt.Sprintf("%s %q", id.Kind, id.Namespace+"/"+id.Name)
}
