package phase1

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/jsonptr"
	"kgen/internal/layer"
)

// A config's value is decoded JSON in which every scalar is a leaf. Values are never changed in
// place, so configs share them freely.
type (
	object = map[string]any
	list   = []any
)

// leaf is a scalar that knows who wrote it. That is why configs are not merged by kyaml, which
// would lose track.
type leaf struct {
	value  any
	pos    diag.Pos
	writer *layer.Layer
}

func (l leaf) MarshalJSON() ([]byte, error) { return json.Marshal(l.value) }

// author turns decoded JSON into a value that one layer wrote in one text.
type author struct {
	writer *layer.Layer
	text   files.Text
}

// sign takes its lines from node, the YAML that plain was decoded from.
func (a author) sign(plain any, node *yaml.Node, line int) any {
	below := func(item, step any) any {
		child, childLine := files.Child(node, step)
		if child == nil {
			childLine = line
		}
		return a.sign(item, child, childLine)
	}
	switch plain := plain.(type) {
	case object:
		signed := make(object, len(plain))
		for key, item := range plain {
			signed[key] = below(item, key)
		}
		return signed
	case list:
		signed := make(list, len(plain))
		for i, item := range plain {
			signed[i] = below(item, i)
		}
		return signed
	}
	return leaf{plain, a.text.At(line), a.writer}
}

// signDocument returns the value of content, with the lines of doc.
func signDocument(writer *layer.Layer, content *yaml.RNode, doc files.Document) (value object, err error) {
	defer diag.Recover(doc.Pos(), &err)
	data, err := content.Copy().MarshalJSON() // printing touches nodes, which other builds share
	if err != nil {
		return nil, doc.Text.Explain(err)
	}
	plain, err := jsonptr.Decode(data)
	value, _ = author{writer, doc.Text}.sign(plain, doc.Node.YNode(), doc.Node.YNode().Line).(object)
	return value, err
}

func toJSON(value any) []byte {
	data, _ := json.Marshal(value) // it was JSON before
	return data
}

// get returns the value at a path of keys, or nil.
func get(value any, keys ...string) any {
	for _, key := range keys {
		fields, _ := value.(object)
		value = fields[key]
	}
	return value
}

// text returns the scalar at a path of keys as text, or "".
func text(value any, keys ...string) string {
	if l, ok := get(value, keys...).(leaf); ok && l.value != nil {
		return fmt.Sprint(l.value)
	}
	return ""
}

// with returns value with item at a path of keys, or without that key if item is nil.
func with(value object, item any, keys ...string) object {
	changed := object{}
	maps.Copy(changed, value)
	if len(keys) > 1 {
		inner, _ := value[keys[0]].(object)
		item = with(inner, item, keys[1:]...)
	}
	if changed[keys[0]] = item; item == nil {
		delete(changed, keys[0])
	}
	return changed
}

// mapLeaves returns value with each leaf replaced. field is the keys that lead to the leaf, joined
// by dots; list items add nothing to it.
func mapLeaves(value any, field string, replace func(field string, l leaf) any) any {
	switch value := value.(type) {
	case object:
		mapped := make(object, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			below := key
			if field != "" {
				below = field + "." + key
			}
			mapped[key] = mapLeaves(value[key], below, replace)
		}
		return mapped
	case list:
		mapped := make(list, len(value))
		for i, item := range value {
			mapped[i] = mapLeaves(item, field, replace)
		}
		return mapped
	}
	return replace(field, value.(leaf))
}

func eachLeaf(value any, visit func(field string, l leaf)) {
	mapLeaves(value, "", func(field string, l leaf) any { visit(field, l); return nil })
}

const directive = "$patch"

// mergeValues merges maps, replaces lists, and removes what upper sets to null or deletes. It
// returns nil if nothing is left.
func mergeValues(lower, upper any) (any, error) {
	fields, isObject := upper.(object)
	if !isObject {
		if l, ok := upper.(leaf); ok && l.value == nil {
			return nil, nil
		}
		return upper, nil
	}
	merged := object{}
	switch how := text(fields, directive); how {
	case "delete":
		return nil, nil
	case "replace":
	case "", "merge":
		kept, _ := lower.(object)
		maps.Copy(merged, kept)
	default:
		return nil, diag.Errorf(fields[directive].(leaf).pos, "unknown $patch directive %q", how).WithHint("use delete, replace or merge")
	}
	for key, item := range fields {
		result, err := mergeValues(merged[key], item)
		if err != nil {
			return nil, err
		}
		if merged[key] = result; result == nil || key == directive {
			delete(merged, key)
		}
	}
	return merged, nil
}

// applyOps applies plain JSON patch operations, which are known to succeed, to value. Each leaf
// goes through json-patch as its number in a table, and so comes out with its writer.
func applyOps(value object, ops []jsonptr.Op, sign func(plain any) any) (any, error) {
	var table []leaf
	number := func(signed any) []byte {
		return toJSON(mapLeaves(signed, "", func(_ string, l leaf) any {
			table = append(table, l)
			return len(table) - 1
		}))
	}
	ops = slices.DeleteFunc(slices.Clone(ops), func(op jsonptr.Op) bool { return op.Op == "test" })
	for i, op := range ops {
		if op.Value != nil {
			plain, err := jsonptr.Decode(op.Value)
			if err != nil {
				return nil, err
			}
			ops[i].Value = number(sign(plain))
		}
	}
	patched, err := jsonptr.ApplyPlain(number(value), ops)
	if err != nil {
		return nil, err
	}
	var numbers any
	if err := json.Unmarshal(patched, &numbers); err != nil {
		return nil, err
	}
	return mapLeaves(author{}.sign(numbers, nil, 0), "", func(_ string, l leaf) any { return table[int(l.value.(float64))] }), nil
}
