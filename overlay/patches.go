package overlay

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	k8syaml "sigs.k8s.io/yaml"

	"kgen/internal/diag"
	"kgen/internal/jsonptr"
	"kgen/internal/kfile"
	"kgen/internal/layer"
)

func (l *reading) readPatches() {
	for i, item := range l.File.Plain.PatchesStrategicMerge { //nolint:staticcheck // deprecated, and still in use
		p := &layer.Patch{Patch: kfile.Patch{Field: kfile.PatchesStrategicMerge, Index: i}}
		p.Pos = l.File.Pos(p.Field, i)
		var ok bool
		if p.Text, ok = l.inlineYAML(string(item), p.Field, i); !ok {
			if p.Text, ok = l.loadYAML(string(item), p.Pos); !ok {
				continue
			}
		}
		var err error
		if p.Docs, err = p.Text.Documents(); l.check(p.Pos, err) {
			l.Patches = append(l.Patches, p)
		}
	}
	for _, written := range l.File.Patches {
		p := &layer.Patch{Patch: written, Pos: l.File.Pos(written.Field, written.Index)}
		if l.loadPatch(p) && l.check(p.Pos, parsePatch(p)) && l.check(p.Pos, checkTarget(p)) {
			l.Patches = append(l.Patches, p)
		}
	}
}

func (l *reading) loadPatch(p *layer.Patch) (ok bool) {
	inline := strings.TrimSpace(p.Inline)
	if (inline == "") == (p.Path == "") {
		return l.check(p.Pos, diag.Errorf(p.Pos, "a patch needs either path or patch").WithHint("give exactly one of the two"))
	}
	if p.Path != "" {
		p.Text, ok = l.loadYAML(p.Path, p.Pos)
		return ok
	}
	if p.Field == kfile.PatchesJSON6902 { // only patches trims its text
		inline = p.Inline
	}
	p.Text = l.File.Inline(inline, p.Field, p.Index, "patch")
	return l.check(p.Pos, p.Text.Guard())
}

// parsePatch tells the two kinds of patch apart as kustomize does, by trying both.
func parsePatch(p *layer.Patch) error {
	var mergeErr error
	if p.Field == kfile.Patches {
		if p.Docs, mergeErr = p.Text.Documents(); mergeErr == nil {
			return nil
		}
	}
	p.JSON = p.Text.Bytes
	if !bytes.HasPrefix(p.JSON, []byte("[")) || !json.Valid(p.JSON) {
		var err error
		if p.JSON, err = k8syaml.YAMLToJSON(p.Text.Bytes); err != nil {
			return p.Text.Explain(err)
		}
	}
	if mergeErr != nil && p.JSON[0] == '{' {
		return mergeErr
	}
	if json.Unmarshal(p.JSON, &p.Ops) != nil {
		return diag.Errorf(p.Text.Start, "this is not a JSON patch").WithHint("write a list of operations, each with op and path")
	}
	if len(p.Ops) == 0 && p.Field == kfile.PatchesJSON6902 {
		return diag.Errorf(p.Text.Start, "the JSON patch is empty").WithHint("add an operation, or remove the entry")
	}
	return checkOps(p)
}

// checkOps judges only kgen's own kind of patch: kustomize accepts a faulty one that selects nothing.
func checkOps(p *layer.Patch) error {
	if !p.Extended() {
		return nil
	}
	var written []map[string]json.RawMessage
	_ = json.Unmarshal(p.JSON, &written) // it decoded as operations already
	for i, op := range p.Ops {
		var problem *diag.Error
		if !slices.Contains(jsonptr.Verbs, op.Op) {
			problem = diag.Errorf(diag.Pos{}, "unknown operation %q", op.Op).WithHint("%s", diag.Choose(op.Op, jsonptr.Verbs))
		} else if _, ok := written[i]["path"]; !ok {
			problem = diag.Errorf(diag.Pos{}, "the operation has no path").WithHint("add one")
		}
		for _, pointer := range []string{op.Path, op.From} {
			if _, err := jsonptr.Parse(pointer); err != nil {
				problem = diag.At(diag.Pos{}, err).WithHint("correct the pointer")
			}
		}
		if problem != nil {
			_, problem.Pos = p.OpNode(i)
			return problem
		}
	}
	return nil
}

func checkTarget(p *layer.Patch) error {
	switch {
	case p.Target == nil && len(p.Ops) > 0:
		return diag.Errorf(p.Pos, "a JSON patch needs a target").WithHint("add `target: {kind: ..., name: ...}`")
	case p.Target == nil:
		return nil
	case len(p.Docs) > 1:
		return diag.Errorf(p.Pos, "a patch with a target must hold one document, not %d", len(p.Docs)).
			WithHint("split the patch, or remove the target")
	case p.Field == kfile.PatchesJSON6902 && p.Target.Name == "" && !p.Extended() && !p.Conditional():
		return diag.Errorf(p.Pos, "a target in patchesJson6902 needs a name").WithHint("add one, or move the entry to patches")
	}
	if _, err := types.NewSelectorRegex(p.Target); err != nil {
		return diag.Errorf(p.Pos, "invalid target: %v", err).WithHint("kind, name and namespace are regular expressions")
	}
	return nil
}
