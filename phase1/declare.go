package phase1

import (
	"errors"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/value"
)

// declareConfigs reads a layer's configs, and returns those that do not override a lower one.
func (r *resolver) declareConfigs(v *resolved.Visit, lower *configIndex) (added []*config) {
	for _, role := range layer.Roles {
		declared := map[layer.ID]diag.Pos{}
		for _, e := range v.Layer.Configs[role] {
			configs, err := r.readConfigs(v, e)
			if r.check(v, err) && role == layer.Generator {
				r.warnOfEmptyEntry(e, lower.all)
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
	if e.Layer != nil {
		return r.readDirectory(v, e)
	}
	docs, err := e.Documents()
	for _, doc := range docs {
		written, problem := readWritten(v, doc)
		if problem == nil {
			configs = append(configs, newConfig(v, e, doc.Pos(), written))
		}
		err = errors.Join(err, problem)
	}
	return configs, err
}

// readWritten reads a config, or a patch of one.
func readWritten(v *resolved.Visit, doc files.Document) (value.Map, error) {
	written, err := value.OfDocument(v.Layer.Root, doc.Node, doc)
	if err != nil {
		return nil, err
	}
	return written, checkAnnotations(doc.Pos(), written)
}

func newConfig(v *resolved.Visit, e layer.Entry, pos diag.Pos, written value.Map) *config {
	return &config{visit: v, entry: e, history: []revision{{change{pos: pos, writer: v.Layer}, written}}}
}
