package phase1

import (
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
	"kgen/internal/value"
	"kgen/overlay"
)

// declareConfigs reads a layer's configs, and returns those that do not override a lower one.
func (r *resolver) declareConfigs(v *resolved.Visit, lower *configIndex) (added []*config) {
	for _, role := range layer.Roles {
		declared := map[layer.ID]diag.Pos{}
		for _, e := range v.Layer.Configs[role] {
			configs, err := r.readConfigs(v, e)
			if r.check(v, err) && len(configs) == 0 && role == layer.Generator && e.Layer == nil && !e.Inline {
				r.warnOfEmptyFile(e.Text, lower.all)
			}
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
	r.declared = append(r.declared, added...)
	return added
}

func (r *resolver) readConfigs(v *resolved.Visit, e layer.Entry) (configs []*config, err error) {
	add := func(content *yaml.RNode, doc files.Document, file *resource.Origin) error {
		written, err := value.OfDocument(v.Layer.Root, content, doc)
		if err != nil {
			return err
		}
		if err := checkAnnotations(doc.Pos(), written); err != nil {
			return err
		}
		first := revision{change{pos: doc.Pos(), writer: v.Layer}, written}
		configs = append(configs, &config{visit: v, entry: e, file: file, history: []revision{first}})
		return nil
	}
	if e.Layer == nil {
		docs, err := e.Documents()
		for _, doc := range docs {
			err = errors.Join(err, add(doc.Node, doc, nil))
		}
		return configs, err
	}

	built, err := r.buildDirectory(v, e)
	written := e.Layer.Documents()
	for _, shared := range built {
		content := shared.DeepCopy()
		file, originErr := content.GetOrigin()
		err = errors.Join(err, originErr, content.SetOrigin(nil), content.ClearTransformations(),
			add(&content.RNode, findSource(content, written, e), file))
	}
	return configs, err
}

// directory is a built directory of configs.
type directory struct {
	plan    *Plan
	configs []*resource.Resource
	err     error
}

// place is an entry of a visit, in any pass.
type place struct {
	visit int
	pos   diag.Pos
	name  string // tells apart the entries on one line
}

func (r *resolver) buildDirectory(v *resolved.Visit, e layer.Entry) ([]*resource.Resource, error) {
	if r.build == nil {
		return nil, diag.Errorf(e.Pos, "%s is a directory, and Resolve was given no function to build it", e.Path)
	}
	key := place{r.numbers[v], e.Pos, e.Path}
	built, done := r.learned.directories[key]
	if !done {
		if built.plan, built.err = Resolve(&overlay.Tree{Root: e.Layer}, r.build); built.err == nil {
			built.configs, built.err = r.build(built.plan)
		}
		r.learned.directories[key] = built
	}
	r.plan.Inputs = append(r.plan.Inputs, built.plan.Inputs...)
	r.plan.Warnings = append(r.plan.Warnings, built.plan.Warnings...)
	if errors.Is(built.err, ErrNeedsPlugin) {
		v.Unseen, r.unseen = true, true
		r.warn(diag.Errorf(e.Pos, "cannot see the configs inside %s: a plugin must run to make them", e.Path).
			WithHint("kgen build runs that plugin first").Because(resolved.ErrLeftOut))
		return nil, nil
	}
	return built.configs, built.err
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
