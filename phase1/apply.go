package phase1

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/jsonptr"
	"kgen/internal/layer"
	"kgen/internal/value"
	"kgen/phase1/internal/paths"
)

// revise is config.revise for a change that may name a chart's values files.
func (r *resolver) revise(c *config, by change, changed value.Map) error {
	if c.chart != nil {
		r.useValuesFiles(changed)
	}
	return c.revise(by, changed)
}

// merged returns a config's value with upper merged over it, and warns of slips.
func (r *resolver) merged(c *config, upper value.Map) (value.Map, error) {
	if c.chart != nil {
		r.useValuesFiles(upper)
	}
	changed, err := c.mergedWith(upper)
	r.warnOfSlips(c.id(), c.value(), changed)
	return changed, err
}

// mergeOver applies a redeclaration.
func (r *resolver) mergeOver(c *config, by change, upper value.Map) error {
	changed, err := r.merged(c, upper)
	if err != nil {
		return err
	}
	return c.revise(by, changed)
}

// mergePatch applies a strategic merge patch which, as in kustomize, keeps the config's identity.
func (r *resolver) mergePatch(c *config, p *layer.Patch, by change, upper value.Map) error {
	changed, err := r.merged(c, upper)
	if err != nil {
		return err
	}
	kept := [][]string{{"apiVersion"}, {"metadata", "namespace"}}
	if !p.Options.AllowKindChange {
		kept = append(kept, []string{"kind"})
	}
	if !p.Options.AllowNameChange {
		kept = append(kept, []string{"metadata", "name"})
	}
	for _, keys := range kept {
		if changed != nil {
			changed = value.With(changed, value.Get(c.value(), keys...), keys...)
		}
	}
	return c.revise(by, changed)
}

func (r *resolver) jsonPatch(c *config, p *layer.Patch, writer *layer.Layer) error {
	// As on a resource in kustomize, an annotation can be added where there is none. So can a chart's value.
	lent := [][]string{{"metadata", "annotations"}}
	if c.chart != nil {
		lent = append(lent, []string{valuesInline})
	}
	changed := c.value()
	lent = slices.DeleteFunc(lent, func(keys []string) bool { return value.Get(changed, keys...) != nil })
	for _, keys := range lent {
		changed = value.With(changed, value.Map{}, keys...)
	}

	patcher := jsonptr.Patcher{Doc: value.JSON(changed), Options: jsonptr.Options{Create: p.CreateMissingPath, Ignore: p.IgnoreMissingPath}}
	for i, op := range p.Ops {
		plain, err := patcher.Apply(op)
		if err != nil {
			problem := p.Failed(i, c.id(), err).WithNote("%s: declares the config", c.pos())
			field, _, _ := strings.Cut(strings.TrimPrefix(op.Path, "/"), "/")
			if c.chart != nil && slices.Contains(valuesFields[1:], field) && op.Op != "add" {
				problem.Hint = valuesAreInline
			} else if c.chart != nil && field == valuesInline && strings.HasSuffix(op.Path, "/-") {
				problem.Hint = "valuesInline lacks what comes with the chart itself, so give the whole list"
			}
			return problem
		}
		opNode, pos := p.OpNode(i)
		valueNode, _ := files.Child(opNode, "value")
		changed, err = applyOps(changed, plain, func(bare any) any {
			return value.Author{Writer: writer.Root, Text: p.Text}.WithPositions(bare, valueNode, pos.Line-p.Text.Start.Line+1)
		})
		if err != nil {
			return diag.Errorf(pos, "the patch leaves %s without a kind or a name", c.id()).WithHint("to remove a config, use `$patch: delete`")
		}
	}

	for _, keys := range lent {
		if fields, ok := value.Get(changed, keys...).(value.Map); ok && len(fields) == 0 {
			changed = value.With(changed, nil, keys...)
		}
	}
	pos := p.OpPos(0)
	if err := checkAnnotations(pos, changed); err != nil {
		return err
	}
	return r.revise(c, change{pos: pos, writer: writer}, changed)
}

var errNoIdentity = errors.New("that would leave it without a kind or a name")

// applyOps applies plain JSON patch operations, which are known to succeed, to a config. Each scalar
// goes through json-patch as its number in a table, and so comes out with its writer.
func applyOps(config value.Map, ops []jsonptr.Op, withPositions func(bare any) any) (value.Map, error) {
	var table []value.Scalar
	numbered := func(v any) []byte {
		return value.JSON(value.MapScalars(v, func(_ string, s value.Scalar) any {
			table = append(table, s)
			return len(table) - 1
		}))
	}
	ops = slices.DeleteFunc(slices.Clone(ops), func(op jsonptr.Op) bool { return op.Op == "test" })
	for i, op := range ops {
		if op.Value != nil {
			bare, err := jsonptr.Decode(op.Value)
			if err != nil {
				return nil, err
			}
			ops[i].Value = numbered(withPositions(bare))
		}
	}
	patched, err := jsonptr.ApplyPlain(numbered(config), ops)
	if err != nil {
		return nil, err
	}
	var numbers any
	if err := json.Unmarshal(patched, &numbers); err != nil {
		return nil, err
	}
	changed, _ := value.MapScalars(value.Author{}.WithPositions(numbers, nil, 0), func(_ string, number value.Scalar) any {
		index, _ := number.Value.(float64)
		return table[int(index)]
	}).(value.Map)
	if id := paths.IDOf(changed); id.Kind == "" || id.Name == "" {
		return nil, errNoIdentity
	}
	return changed, nil
}
