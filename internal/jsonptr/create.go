package jsonptr

import (
	"encoding/json"
	"fmt"
	"strconv"
)

// create makes what is absent between node, found at at, and the parent of path's end. It returns
// the operations, and that parent with its place. json-patch can create paths too, but it pads
// lists with nulls and fails on escaped keys.
func create(path, at Pointer, node any) ([]Op, Pointer, any, error) {
	var plain []Op
	put := func(verb string, value any) {
		text, _ := json.Marshal(value) // an empty container, or a map of one string
		plain, node = append(plain, Op{Op: verb, Path: at.String(), Value: text}), value
	}
	if node == nil {
		put("replace", containerFor(path[len(at)]))
	}
	for len(at) < len(path)-1 {
		step := path[len(at)]
		child := containerFor(path[len(at)+1])
		key, want, isKeyed := keyed(step)
		switch container := node.(type) {
		case map[string]any:
			if err := (Pointer{step}).CheckBrackets(); err != nil {
				return nil, nil, nil, err
			}
			if isKeyed {
				return nil, nil, nil, fmt.Errorf("cannot create %s: %s is a map, and %s needs a list", path, path[:len(at)], step)
			}
		case []any:
			if isKeyed && key != "" {
				child = map[string]any{key: keyValue(container, key, want)}
			} else if step != "-" && step != "0" {
				return nil, nil, nil, wouldPad(path, len(at))
			}
			step = strconv.Itoa(len(container))
		default:
			return nil, nil, nil, notAContainer(path, len(at))
		}
		at = append(at, step)
		put("add", child)
	}
	return plain, at, node, nil
}

// keyValue gives a new item's key the type that it has in the other items. With none to go by, a
// whole number is a number, unless it is a name.
func keyValue(list []any, key, text string) any {
	typed, err := Decode([]byte(text))
	_, isNumber := typed.(json.Number)
	if _, isBool := typed.(bool); err != nil || !json.Valid([]byte(text)) || !isNumber && !isBool {
		return text
	}
	for _, item := range list {
		if fields, _ := item.(map[string]any); fields[key] != nil {
			if _, isString := fields[key].(string); isString {
				return text
			}
			return typed
		}
	}
	if _, err := strconv.Atoi(text); err != nil || key == "name" {
		return text
	}
	return typed
}

// containerFor returns the empty value that step can descend into.
func containerFor(step string) any {
	_, _, isKeyed := keyed(step)
	if _, err := strconv.Atoi(step); err == nil || isKeyed || step == "-" {
		return []any{}
	}
	return map[string]any{}
}

func wouldPad(path Pointer, depth int) error {
	return fmt.Errorf("cannot add %s: the list %s has no place %q, and is never padded; use - to append",
		path, path[:depth], path[depth])
}

func notAContainer(path Pointer, depth int) error {
	return fmt.Errorf("cannot add %s: %s is neither a map nor a list", path, path[:depth])
}
