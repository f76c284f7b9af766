package jsonptr

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
)

// ApplyPlain applies standard operations to doc, and returns it with its keys sorted. json-patch
// would do, but that it mistakes the empty key and panics on null in a list.
func ApplyPlain(doc []byte, ops []Op) ([]byte, error) {
	if len(ops) == 0 {
		return doc, nil
	}
	value, err := Decode(doc)
	if err != nil {
		return nil, err
	}
	for _, op := range ops {
		if value, err = applyPlain(value, op); err != nil {
			return nil, err
		}
	}
	return json.Marshal(value)
}

var (
	errNoPlace    = errors.New("there is no such place")
	errIntoItself = errors.New("a value cannot move into itself")
)

func applyPlain(doc any, op Op) (any, error) {
	patched, err := evaluate(doc, op)
	if err != nil {
		return nil, fmt.Errorf("cannot %s %s: %w", op.Op, op.Path, err)
	}
	return patched, nil
}

func evaluate(doc any, op Op) (any, error) {
	path, err := split(op.Path)
	if err != nil {
		return nil, err
	}
	switch op.Op {
	case "remove":
		return edit(doc, "remove", path, nil)
	case "move", "copy":
		return transfer(doc, op, path)
	case "add", "replace", "test":
	default:
		return nil, errors.New("there is no such operation")
	}
	value, err := Decode(op.Value)
	if err != nil {
		return nil, errors.New("the operation has no value")
	}
	if op.Op != "test" {
		return edit(doc, op.Op, path, value)
	}
	if actual, ok := get(doc, path); !ok || !equal(actual, value) {
		return nil, errors.New("the test failed")
	}
	return doc, nil
}

func transfer(doc any, op Op, path Pointer) (any, error) {
	from, err := split(op.From)
	if err != nil {
		return nil, err
	}
	value, ok := get(doc, from)
	if !ok {
		return nil, errNoPlace
	}
	if op.Op == "move" {
		if path.isBelow(from) {
			return nil, errIntoItself
		}
		if slices.Equal(from, path) {
			return doc, nil
		}
		if doc, err = edit(doc, "remove", from, nil); err != nil {
			return nil, err
		}
	}
	return edit(doc, "add", path, value)
}

// get returns the value at a standard pointer.
func get(doc any, path Pointer) (any, bool) {
	for _, step := range path {
		found := false
		switch node := doc.(type) {
		case map[string]any:
			doc, found = node[step]
		case []any:
			if i := position(step, len(node)); i >= 0 {
				doc, found = node[i], true
			}
		}
		if !found {
			return nil, false
		}
	}
	return doc, true
}

// edit returns doc after an add, replace or remove. It copies what it changes, so doc stays as it is.
func edit(doc any, verb string, path Pointer, value any) (any, error) {
	if len(path) == 0 {
		if verb == "remove" {
			return nil, errors.New("the whole document cannot be removed")
		}
		return value, nil
	}
	child, exists := get(doc, path[:1])
	if !exists && (verb != "add" || len(path) > 1) {
		return nil, errNoPlace
	}
	if len(path) > 1 {
		edited, err := edit(child, verb, path[1:], value)
		if err != nil {
			return nil, err
		}
		verb, value = "replace", edited
	}
	switch node := doc.(type) {
	case map[string]any:
		node = maps.Clone(node)
		node[path[0]] = value
		if verb == "remove" {
			delete(node, path[0])
		}
		return node, nil
	case []any:
		return editList(slices.Clone(node), verb, path[0], value)
	}
	return nil, errNoPlace
}

func editList(list []any, verb, step string, value any) (any, error) {
	if verb == "add" {
		i := insertionPoint(list, step)
		if i < 0 {
			return nil, errNoPlace
		}
		return slices.Insert(list, i, value), nil
	}
	i := position(step, len(list))
	if verb == "remove" {
		return slices.Delete(list, i, i+1), nil
	}
	list[i] = value
	return list, nil
}

// insertionPoint returns the index that an item added at step gets, or -1.
func insertionPoint(list []any, step string) int {
	if step == "-" {
		return len(list)
	}
	return position(step, len(list)+1)
}

// equal compares decoded values, and numbers by their value.
func equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case json.Number:
		b, ok := b.(json.Number)
		return ok && (a == b || sameNumber(string(a), string(b)))
	}
	return a == b
}

func sameNumber(a, b string) bool {
	x, xOK := new(big.Rat).SetString(a)
	y, yOK := new(big.Rat).SetString(b)
	return xOK && yOK && x.Cmp(y) == 0
}
