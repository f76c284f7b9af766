package assemble

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/filters/patchjson6902"
	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/jsonptr"
	"kgen/internal/kfile"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/merge"
	"kgen/internal/trace"
	"kgen/internal/value"
	"kgen/phase2/internal/join"
	"kgen/phase2/internal/resset"
)

// jsonPatch applies a patch as it is written if kustomize can, and else the plain operations that
// it amounts to on this resource.
func (w *walk) jsonPatch(step *trace.Step, set *resset.Set, item *resset.Item) (err error) {
	p := step.Patch.Patch
	defer diag.Recover(p.Pos, &err)
	if len(p.Ops) == 0 {
		return nil
	}
	hasOp := func(verbs ...string) bool {
		return slices.ContainsFunc(p.Ops, func(op jsonptr.Op) bool { return slices.Contains(verbs, op.Op) })
	}
	plain := sync.OnceValues(func() ([]jsonptr.Op, error) { return plainOps(p, item) })
	if hasOp("copy") { // kustomize puts no bound on that
		if _, err := plain(); errors.Is(err, jsonptr.ErrTooMuchCopied) {
			return err
		}
	}
	remembersID := p.Field == kfile.Patches
	if p.Extended() || applyOps(item, p.JSON, remembersID) != nil {
		ops, err := plain()
		if err != nil || len(ops) == 0 {
			return err
		}
		text, _ := json.Marshal(ops) // they were JSON before
		if err := applyOps(item, text, remembersID); err != nil {
			return diag.Errorf(p.Text.Start, "patch fails on %s: %s", item.ID(), w.log.Scrub(err)).WithHint("correct the patch")
		}
	}
	if hasOp("copy", "move") {
		w.joiner.NoteCopy([]*resset.Item{item}, []*resset.Item{item}, p.Pos)
		w.noteCopiedFields(p, item)
		step = withCopiesRead(step, item)
	}
	set.Changed(item, step, nil)
	return nil
}

// withCopiesRead returns a patch's step as it is for one resource, if it copies a secret there.
func withCopiesRead(step *trace.Step, item *resset.Item) *trace.Step {
	var read value.List
	for _, op := range step.Patch.Ops {
		read = append(read, layer.ReadBy(op, item.History.Latest()))
	}
	if !value.HoldsSecret(read) {
		return step
	}
	copying := *step
	copying.Reads = trace.Values(read)
	return &copying
}

// noteCopiedFields lets a diamond find out if another side changes what a patch has copied.
func (w *walk) noteCopiedFields(p *layer.Patch, item *resset.Item) {
	for i, from := range p.CopiedFields() {
		w.joiner.NoteSource(item, join.Copy{Pos: p.OpPos(i), Field: from.String(), Read: func(source *resset.Item) string {
			content, _ := merge.Visible(source.Resource) // printing reports a broken one
			return from.TextIn(content)
		}})
	}
}

// applyOps runs kustomize's filter, and leaves the resource as it was if that fails.
func applyOps(item *resset.Item, ops []byte, remembersID bool) (err error) {
	defer diag.Recover(item.Pos, &err)
	patched := *item.Resource // the filter makes new nodes, so only the metadata needs a copy
	if remembersID {
		patched.RNode = *withOwnMetadata(&item.RNode)
		patched.StorePreviousId()
	}
	bookkeeping := kioutil.GetInternalAnnotations(&patched.RNode)
	if err := patched.ApplyFilter(patchjson6902.Filter{Patch: string(ops)}); err != nil {
		return err
	}
	annotations := patched.GetAnnotations()
	maps.Copy(annotations, bookkeeping)
	if err := patched.SetAnnotations(annotations); err != nil && !remembersID { // as in kustomize, only one of the two minds
		return err
	}
	item.RNode = patched.RNode
	return nil
}

func withOwnMetadata(resource *yaml.RNode) *yaml.RNode {
	top := *resource.YNode()
	top.Content = slices.Clone(top.Content)
	for i := 0; i+1 < len(top.Content); i += 2 {
		if top.Content[i].Value == yaml.MetadataField {
			top.Content[i+1] = yaml.CopyYNode(top.Content[i+1])
		}
	}
	return yaml.NewRNode(&top)
}

// patcherFor returns a Patcher on the resource as a JSON patch sees it.
func patcherFor(item *resset.Item, hasAnnotations bool, options jsonptr.Options) (*jsonptr.Patcher, error) {
	decoded, err := value.Decode(&item.RNode)
	if err != nil {
		return nil, err
	}
	content, _ := decoded.(map[string]any)
	metadata, _ := content["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	if annotations == nil && metadata != nil && hasAnnotations {
		metadata["annotations"] = map[string]any{}
	}
	for _, name := range []string{kust.PreviousNames, kust.PreviousNamespaces, kust.PreviousKinds} { // these grow with every patch
		delete(annotations, name)
	}
	return &jsonptr.Patcher{Doc: value.JSON(decoded), Options: options}, nil
}

// plainOps works out the standard operations that a patch amounts to on a resource.
func plainOps(p *layer.Patch, item *resset.Item) (plain []jsonptr.Op, err error) {
	patcher, err := patcherFor(item, p.Field == kfile.Patches, jsonptr.Options{Create: p.CreateMissingPath, Ignore: p.IgnoreMissingPath, Lax: true})
	if err != nil {
		return nil, notData(p.Pos, item)
	}
	for i, op := range p.Ops {
		ops, err := patcher.Apply(op)
		if err != nil {
			return nil, p.Failed(i, item.ID(), err)
		}
		plain = append(plain, ops...)
	}
	return plain, nil
}

// locateOp finds the last operation that can have made a change.
func locateOp(p *layer.Patch) func(value.Change) diag.Pos {
	paths := sync.OnceValue(func() (all [][2]jsonptr.Pointer) {
		for _, op := range p.Ops {
			path, _ := jsonptr.Parse(op.Path)
			from, _ := jsonptr.Parse(op.From)
			all = append(all, [2]jsonptr.Pointer{path, from})
		}
		return all
	})
	return func(c value.Change) diag.Pos {
		best, bestScore := 0, 0
		for i, op := range p.Ops {
			score := closeness(paths()[i][0], c.At)
			if c.Value == nil && op.Op == "move" {
				score = max(score, closeness(paths()[i][1], c.At))
			}
			wroteIt := c.Value == nil && op.Value == nil || c.Value != nil && strings.Contains(string(op.Value), string(value.JSON(c.Value)))
			if score > 0 && wroteIt {
				score += 2
			}
			if op.Op != "test" && score > 0 && score >= bestScore {
				best, bestScore = i, score
			}
		}
		return p.OpPos(best)
	}
}

// closeness is 2 if one pointer starts with the other, 1 if it does but for list items, and else 0.
func closeness(a, b jsonptr.Pointer) int {
	isItem := func(step string) bool {
		_, err := strconv.Atoi(step)
		return err == nil || step == "-" || step == "*" || strings.HasPrefix(step, "[")
	}
	score := 2
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case isItem(a[i]) && isItem(b[i]):
			score = 1
		default:
			return 0
		}
	}
	return score
}
