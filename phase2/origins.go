package phase2

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/jsonptr"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
)

// trackOrigins works out the origin that kustomize would give each visit. Without it, every origin
// below is nil.
func (b *build) trackOrigins() {
	b.origins = map[*resolved.Visit]*resource.Origin{}
	var track func(v *resolved.Visit, origin *resource.Origin)
	track = func(v *resolved.Visit, origin *resource.Origin) {
		b.origins[v] = origin
		for _, child := range v.Children() {
			track(child, origin.Append(child.Entry.Path))
		}
	}
	track(b.root, &resource.Origin{})
}

func (b *build) fileOrigin(v *resolved.Visit) *resource.Origin {
	return b.entryOrigin(v, layer.Entry{Inline: true})
}

func (b *build) entryOrigin(v *resolved.Visit, e layer.Entry) *resource.Origin {
	switch {
	case b.origins == nil:
		return nil
	case e.Inline:
		return b.origins[v].Append(v.Layer.FileName)
	}
	return b.origins[v].Append(e.Path)
}

func (b *build) configOrigin(v *resolved.Visit, c *resolved.Config) *resource.Origin {
	origin := b.entryOrigin(v, c.Entry)
	switch {
	case origin == nil || c.File == nil:
		return origin
	case c.File.Repo != "":
		return c.File
	}
	origin.Path = filepath.Join(origin.Path, c.File.Path)
	return origin
}

// generatedBy is the origin of what a config generates, given the origin of the config.
func generatedBy(config *resource.Origin, id layer.ID) *resource.Origin {
	if config == nil {
		return nil
	}
	return &resource.Origin{Repo: config.Repo, Ref: config.Ref, ConfiguredIn: config.Path, ConfiguredBy: yaml.ResourceIdentifier{
		TypeMeta: yaml.TypeMeta{APIVersion: id.APIVersion, Kind: id.Kind},
		NameMeta: yaml.NameMeta{Name: id.Name, Namespace: id.Namespace},
	}}
}

// withOrigin annotates a config, as kustomize does before a plugin sees it.
func withOrigin(config []byte, origin *resource.Origin) ([]byte, error) {
	if origin == nil {
		return config, nil
	}
	text, err := origin.String()
	if err != nil {
		return nil, err
	}
	value, _ := json.Marshal(text) // a string
	patcher := jsonptr.Patcher{Doc: config, Options: jsonptr.Options{Create: true}}
	_, err = patcher.Apply(jsonptr.Op{Op: "add", Path: jsonptr.Pointer{"metadata", "annotations", kust.Origin}.String(), Value: value})
	return patcher.Doc, err
}

// alias is what a virtual file or link stands for.
type alias struct {
	origin *resource.Origin
	at     string // where in a link's target that origin is
}

// restoreOrigins takes the view's virtual names out of the origin and transformations annotations.
func (l *lowering) restoreOrigins(resources resmap.ResMap) error {
	if l.origins == nil {
		return nil
	}
	for _, r := range resources.Resources() {
		origin, originErr := r.GetOrigin()
		transformations, err := r.GetTransformations()
		if err = errors.Join(originErr, err, r.SetOrigin(l.restore(origin)), r.ClearTransformations()); err != nil {
			return err
		}
		for _, transformer := range transformations {
			if restored := l.restore(transformer); restored != nil {
				if err := r.AddTransformation(restored); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// restore returns nil for a step of kgen's own.
func (l *lowering) restore(origin *resource.Origin) *resource.Origin {
	if origin == nil {
		return nil
	}
	restored := *origin
	path := &restored.Path
	if *path == "" {
		path = &restored.ConfiguredIn
	}
	_, name, rest := kust.SplitVirtual(*path)
	if name == "" {
		return origin
	}
	actual := l.aliases[name]
	if actual.origin == nil {
		return nil
	}
	below, _ := filepath.Rel(cmp.Or(actual.at, "."), cmp.Or(rest, ".")) // both are relative
	restored.Repo, restored.Ref, *path = actual.origin.Repo, actual.origin.Ref, filepath.Join(actual.origin.Path, below)
	return &restored
}
