// Package merge joins two versions of one resource, in place, without losing anything.
package merge

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/kust"
)

// dataMaps are the fields of a Secret or ConfigMap that hold its keys. If a key is in several, the
// last one here wins, as on the API server.
var dataMaps = []string{"data", "binaryData", "stringData"}

func holdsData(apiVersion, kind string) bool {
	return apiVersion == "v1" && (kind == "Secret" || kind == "ConfigMap")
}

// Into merges change into r as a strategic merge patch. r keeps its names and kustomize's
// bookkeeping. If change says `$patch: delete`, r is left empty.
func Into(r, change *resource.Resource) error {
	merged, patch := r.DeepCopy(), change.DeepCopy()
	if yaml.GetValue(valueOf(&patch.RNode, "$patch")) == "replace" {
		removeKey(&patch.RNode, "$patch")
		return Replace(r, patch)
	}
	hasData := holdsData(r.GetApiVersion(), r.GetKind())
	// These are merged key by key below: a strategic merge would drop the empty values.
	byKey := [][]string{{"metadata", "labels"}, {"metadata", "annotations"}}
	if hasData {
		for _, name := range dataMaps {
			byKey = append(byKey, []string{name})
		}
	}
	var ours, theirs []*yaml.RNode
	for _, path := range byKey {
		ours, theirs = append(ours, take(merged, path)), append(theirs, take(patch, path))
		if node := theirs[len(theirs)-1]; node.YNode().Kind != yaml.MappingNode {
			return errors.New(strings.Join(path, ".") + " must be a map")
		}
	}
	if err := errors.Join(patch.SetName(r.GetName()), patch.SetNamespace(r.GetNamespace())); err != nil {
		return err
	}
	if err := strategic(merged, patch.DeepCopy()); err != nil {
		return err
	}
	if merged.IsNilOrEmpty() {
		r.SetYNode(nil)
		return nil
	}
	if sameButForNulls(merged, patch) {
		merged = patch // it is the whole resource, and kustomize's merge would print it as it is
	}

	for i, path := range byKey {
		rivals := ours[i : i+1]
		if len(path) == 1 {
			rivals = ours[2:]
		}
		mergeKeys(ours[i], theirs[i], rivals)
	}
	keepLastWriter(ours[2:], theirs[2:])
	for i, path := range byKey {
		if len(ours[i].Content()) == 0 {
			continue
		}
		if err := merged.SetMapField(ours[i], path...); err != nil {
			return err
		}
	}
	if hasData { // every value becomes a string, as in kustomize's merge
		merged.SetDataMap(merged.GetDataMap())
		merged.SetBinaryDataMap(merged.GetBinaryDataMap())
	}
	if err := errors.Join(merged.SetLabels(merged.GetLabels()), copyAnnotations(merged, r, isBookkeeping)); err != nil {
		return err
	}
	for _, path := range byKey { // kyaml's setters let a key such as "9000" turn into a number
		if values, _ := merged.Pipe(yaml.Lookup(path...)); values != nil {
			for pair := range slices.Chunk(values.Content(), 2) {
				pair[0].Tag = yaml.NodeTagString
			}
		}
	}
	r.ResetRNode(merged)
	return nil
}

// Replace puts other in r's place. r keeps only its names, present and earlier.
func Replace(r, other *resource.Resource) error {
	replacement := other.DeepCopy()
	err := errors.Join(
		replacement.SetName(r.GetName()),
		replacement.SetNamespace(r.GetNamespace()),
		copyAnnotations(replacement, r, isName),
	)
	r.ResetRNode(replacement)
	return err
}

// take removes the map at path from r, and returns it or an empty one.
func take(r *resource.Resource, path []string) *yaml.RNode {
	taken, _ := r.Pipe(yaml.Lookup(path[:len(path)-1]...), yaml.Clear(path[len(path)-1]))
	if yaml.IsMissingOrNull(taken) {
		return yaml.NewMapRNode(nil)
	}
	return taken
}

// mergeKeys merges a map of scalars. A written null removes a key that one of rivals has. Any other null is
// an empty value, as in kustomize: SOPS writes a blank as null.
func mergeKeys(into, from *yaml.RNode, rivals []*yaml.RNode) {
	if directive := from.Field("$patch"); directive != nil && yaml.GetValue(directive.Value) != "merge" {
		into.YNode().Content = nil
	}
	for pair := range slices.Chunk(from.Content(), 2) {
		key, value := pair[0], pair[1]
		removes := value.Tag == yaml.NodeTagNull && value.Value != "" &&
			slices.ContainsFunc(rivals, func(rival *yaml.RNode) bool { return rival.Field(key.Value) != nil })
		removeKey(into, key.Value)
		if key.Value != "$patch" && !removes {
			into.YNode().Content = append(into.Content(), key, value)
		}
	}
}

func removeKey(from *yaml.RNode, key string) {
	for i := len(from.Content()) - 2; i >= 0; i -= 2 {
		if from.Content()[i].Value == key {
			from.YNode().Content = slices.Delete(from.Content(), i, i+2)
		}
	}
}

// keepLastWriter leaves each key only in the map where it was last written.
func keepLastWriter(merged, written []*yaml.RNode) {
	home := map[string]int{}
	for _, source := range [][]*yaml.RNode{merged, written} {
		for i, dataMap := range source {
			for pair := range slices.Chunk(dataMap.Content(), 2) {
				home[pair[0].Value] = i
			}
		}
	}
	for i, dataMap := range merged {
		var kept []*yaml.Node
		for pair := range slices.Chunk(dataMap.Content(), 2) {
			if home[pair[0].Value] == i {
				kept = append(kept, pair...)
			}
		}
		dataMap.YNode().Content = kept
	}
}

func sameButForNulls(a, b *resource.Resource) bool {
	first, errA := Content(a)
	second, errB := Content(b)
	return errA == nil && errB == nil && Same(first, second)
}

func isBookkeeping(annotation string) bool {
	return slices.Contains(resource.BuildAnnotations, annotation) || annotation == kust.Origin || annotation == kust.Transformations
}

func isName(annotation string) bool {
	return slices.Contains([]string{kust.PreviousNames, kust.PreviousNamespaces, kust.PreviousKinds, kust.Prefixes, kust.Suffixes}, annotation)
}

// copyAnnotations makes the chosen annotations of to the same as those of from.
func copyAnnotations(to, from *resource.Resource, chosen func(string) bool) error {
	annotations := to.GetAnnotations()
	maps.DeleteFunc(annotations, func(name, _ string) bool { return chosen(name) })
	for name, value := range from.GetAnnotations() {
		if chosen(name) {
			annotations[name] = value
		}
	}
	return to.SetAnnotations(annotations)
}

// DropHash stops kustomize from adding a hash to r's name.
func DropHash(r *resource.Resource) error { return r.PipeE(yaml.ClearAnnotation(kust.NeedsHashSuffix)) }
