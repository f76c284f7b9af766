package phase1

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/overlay"
)

// declareConfigs reads a layer's configs, and returns those that do not override a lower one.
func (r *resolver) declareConfigs(v *resolved.Visit, lower *reach) (added []*config) {
	for _, role := range layer.Roles {
		declared := map[layer.ID]diag.Pos{}
		for _, e := range v.Layer.Configs[role] {
			configs, err := r.readConfigs(v, e)
			r.check(v, err)
			v.Rewritten[role] = v.Rewritten[role] || e.Layer != nil || e.Remote || bytes.Contains(e.Text.Bytes, []byte(annotationPrefix))
			for _, c := range configs {
				c.role = role
				if first, twice := declared[c.id().Key()]; twice {
					r.check(v, diag.Errorf(c.pos(), "the %s %s is declared twice in one kustomization", role, c.id()).
						WithNote("%s: also declared here", first).WithHint("rename one, or turn the second into a patch"))
					continue
				}
				declared[c.id().Key()] = c.pos()
				if overrode, err := r.redeclare(c, lower); r.check(v, err) && !overrode {
					added = append(added, c)
				}
			}
		}
	}
	return added
}

func (r *resolver) readConfigs(v *resolved.Visit, e layer.Entry) (configs []*config, err error) {
	add := func(content *resource.Resource, doc files.Document, file *resource.Origin) error {
		value, err := signDocument(v.Layer, &content.RNode, doc)
		if err != nil {
			return err
		}
		if err := checkAnnotations(doc.Pos(), value); err != nil {
			return err
		}
		configs = append(configs, &config{visit: v, entry: e, file: file, history: []revision{{doc.Pos(), value}}})
		return nil
	}
	if e.Layer == nil {
		docs, err := e.Text.Documents()
		for _, doc := range docs {
			err = errors.Join(err, add(&resource.Resource{RNode: *doc.Node}, doc, nil))
		}
		return configs, err
	}

	built, err := r.buildDirectory(v, e)
	written := e.Documents()
	for _, content := range built {
		file, originErr := content.GetOrigin()
		err = errors.Join(err, originErr, content.SetOrigin(nil), content.ClearTransformations(),
			add(content, findSource(content, written, e), file))
	}
	return configs, err
}

func (r *resolver) buildDirectory(v *resolved.Visit, e layer.Entry) ([]*resource.Resource, error) {
	if r.build == nil {
		return nil, diag.Errorf(e.Pos, "%s is a directory, and Resolve was given no function to build it", e.Path)
	}
	inner, err := Resolve(&overlay.Tree{Root: e.Layer}, r.build)
	var built []*resource.Resource
	if err == nil {
		built, err = r.build(inner)
	}
	r.plan.Inputs = append(r.plan.Inputs, inner.Inputs...)
	r.plan.Warnings = append(r.plan.Warnings, inner.Warnings...)
	if errors.Is(err, ErrNeedsPlugin) {
		v.Unseen, r.unseen = true, true
		r.warn(diag.Errorf(e.Pos, "cannot see the configs inside %s: a plugin must run to make them", e.Path).
			WithHint("kgen build runs that plugin first"))
		return nil, nil
	}
	return built, err
}

// findSource returns the document that a directory built a config from, for the sake of its lines.
func findSource(built *resource.Resource, written []files.Document, e layer.Entry) files.Document {
	name, _, _ := strings.Cut(built.GetAnnotations()[kust.PreviousNames], ",")
	for _, doc := range written {
		if doc.Node.GetKind() == built.GetKind() && doc.Node.GetName() == cmp.Or(name, built.GetName()) {
			return doc
		}
	}
	return files.Document{Node: yaml.NewMapRNode(nil), Text: files.Text{Start: e.Pos}}
}
