package jsonptr

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

// MaxCopied bounds the bytes that one patch may copy in one document, which stops runaway doubling.
const MaxCopied = 1 << 20

// Op is one operation of a JSON patch.
type Op struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	From  string          `json:"from,omitempty"`
	Value json.RawMessage `json:"value,omitempty"`
}

// Keyed reports whether the operation may hold a [key=value] step.
func (o Op) Keyed() bool {
	return slices.ContainsFunc(strings.Split(o.Path+"/"+o.From, "/"), func(step string) bool {
		_, _, ok := keyed(step)
		return ok
	})
}

// Options say how operations treat a path that is not there.
type Options struct {
	Create bool // add, move and copy create what is absent on the way to their path
	Ignore bool // remove and replace of an absent path do nothing
	// Lax follows kustomize: replace adds an absent key, and copying one yields null.
	Lax bool
}

// MissingError says which part of an operation's path is absent.
type MissingError struct {
	Op     Op
	Absent Pointer
	Option string // the option that would cope with it, if one would
}

func (e *MissingError) Error() string {
	return fmt.Sprintf("cannot %s %s: %s does not exist", e.Op.Op, e.Op.Path, e.Absent)
}

// Patcher applies operations to one document, and says which plain operations each amounted to.
type Patcher struct {
	Options
	Doc    []byte
	copied int
}

// Apply applies op to p.Doc.
func (p *Patcher) Apply(op Op) ([]Op, error) {
	doc, err := Decode(p.Doc)
	if err != nil {
		return nil, err
	}
	plain, err := p.lower(doc, op)
	if err != nil {
		return nil, err
	}
	patched, err := ApplyPlain(p.Doc, plain)
	switch {
	case errors.Is(err, jsonpatch.ErrTestFailed):
		return nil, fmt.Errorf("the test of %s failed", op.Path)
	case err != nil: // json-patch's own text may quote values
		return nil, fmt.Errorf("cannot %s %s", op.Op, op.Path)
	}
	if op.Op == "copy" {
		if p.copied += len(patched) - len(p.Doc); p.copied > MaxCopied {
			return nil, fmt.Errorf("copy operations add more than the limit of %d MiB", MaxCopied>>20)
		}
	}
	p.Doc = patched
	return plain, nil
}

// ApplyPlain applies standard operations to doc.
func ApplyPlain(doc []byte, ops []Op) ([]byte, error) {
	if len(ops) == 0 {
		return doc, nil
	}
	text, err := json.Marshal(ops)
	if err != nil {
		return nil, err
	}
	patch, err := jsonpatch.DecodePatch(text)
	if err != nil {
		return nil, err
	}
	return patch.Apply(doc)
}

func (p *Patcher) lower(doc any, op Op) ([]Op, error) {
	path, err := Parse(op.Path)
	if err != nil {
		return nil, err
	}
	if op.Value == nil && op.Op != "remove" && op.Op != "move" && op.Op != "copy" {
		if !p.Lax {
			return nil, fmt.Errorf("cannot %s %s: the operation has no value", op.Op, op.Path)
		}
		op.Value = json.RawMessage("null")
	}
	switch op.Op {
	case "add":
		return p.lowerAdd(doc, op, path)
	case "move", "copy":
		return p.lowerTransfer(doc, op, path)
	case "remove", "replace", "test":
		return p.lowerInPlace(doc, op, path)
	}
	return nil, fmt.Errorf("unknown operation %q; use add, remove, replace, move, copy or test", op.Op)
}

// lacksOnlyLastKey reports whether a walk along path stopped at the map that would hold its end.
func lacksOnlyLastKey(path, found Pointer, node any) bool {
	_, isMap := node.(map[string]any)
	return isMap && len(found) == len(path)-1
}

func (p *Patcher) lowerInPlace(doc any, op Op, path Pointer) ([]Op, error) {
	found, node, err := path.follow(doc)
	switch {
	case err != nil:
		return nil, err
	case len(found) == len(path):
	case op.Op != "test" && p.Ignore:
		return nil, nil
	case op.Op == "test" && lacksOnlyLastKey(path, found, node):
	case op.Op == "replace" && p.Lax && lacksOnlyLastKey(path, found, node):
		op.Op = "add"
	case op.Op == "test":
		return nil, &MissingError{op, path[:len(found)+1], ""}
	default:
		return nil, &MissingError{op, path[:len(found)+1], "ignoreMissingPath"}
	}
	op.Path = slices.Concat(found, path[len(found):]).String()
	return []Op{op}, nil
}

// lowerTransfer spells move and copy so that the destination is found, or made, like add's.
func (p *Patcher) lowerTransfer(doc any, op Op, path Pointer) ([]Op, error) {
	from, err := Parse(op.From)
	if err != nil {
		return nil, err
	}
	found, value, err := from.follow(doc)
	if err != nil {
		return nil, err
	}
	if len(found) < len(from) {
		if !p.Lax || op.Op != "copy" || !lacksOnlyLastKey(from, found, value) {
			return nil, &MissingError{op, from[:len(found)+1], ""}
		}
		return p.lowerAdd(doc, Op{Op: "add", Path: op.Path, Value: json.RawMessage("null")}, path)
	}
	op.From = found.String()
	var before []Op
	if op.Op == "move" {
		// The destination counts from the document without the moved value.
		before = []Op{{Op: "remove", Path: op.From}}
		rest, err := ApplyPlain(p.Doc, before)
		if err != nil {
			return nil, fmt.Errorf("cannot move %s", op.From)
		}
		if doc, err = Decode(rest); err != nil {
			return nil, err
		}
	}
	if op.Value, err = json.Marshal(value); err != nil {
		return nil, err
	}
	plain, err := p.lowerAdd(doc, op, path)
	if err != nil {
		return nil, err
	}
	if len(plain) == 1 && plain[0].Op == op.Op {
		return []Op{{Op: op.Op, From: op.From, Path: plain[0].Path}}, nil
	}
	if last := &plain[len(plain)-1]; last.Op == op.Op {
		last.Op, last.From = "add", ""
	}
	return append(before, plain...), nil
}

func (p *Patcher) lowerAdd(doc any, op Op, path Pointer) ([]Op, error) {
	if len(path) == 0 {
		return []Op{{Op: "replace", Value: op.Value}}, nil
	}
	parent, last := path[:len(path)-1], path[len(path)-1]
	at, node, err := parent.follow(doc)
	if err != nil {
		return nil, err
	}
	var plain []Op
	if node == nil || len(at) < len(parent) {
		if !p.Create {
			absent := len(at)
			if node != nil {
				absent++
			}
			return nil, &MissingError{op, path[:absent], "createMissingPath"}
		}
		if plain, at, node, err = create(path, at, node); err != nil {
			return nil, err
		}
	}
	switch list := node.(type) {
	case map[string]any:
	case []any:
		if op, last, err = p.placeInList(list, op, path); err != nil {
			return nil, err
		}
	default:
		return nil, notAContainer(path, len(at))
	}
	op.Path = append(at, last).String()
	return append(plain, op), nil
}

// placeInList decides where in list the end of path puts op's value.
func (p *Patcher) placeInList(list []any, op Op, path Pointer) (Op, string, error) {
	last := path[len(path)-1]
	key, want, isKeyed := keyed(last)
	if !isKeyed {
		i, err := strconv.Atoi(last)
		if last != "-" && (err != nil || i > len(list) || i < -len(list)-1) {
			return op, "", wouldPad(path, len(path)-1)
		}
		return op, last, nil
	}
	i, err := index(list, last)
	if err != nil {
		return op, "", fmt.Errorf("in %s, %w", path, err)
	}
	value, err := Decode(op.Value)
	if err != nil {
		return op, "", err
	}
	if i >= 0 {
		if fits(value, last) { // inserting would leave the key twice in the list
			op = Op{Op: "replace", Value: op.Value}
		}
		return op, strconv.Itoa(i), nil
	}
	if !p.Create {
		return op, "", &MissingError{op, path, "createMissingPath"}
	}
	if fields, ok := value.(map[string]any); ok && key != "" && fields[key] == nil {
		fields[key] = want
		op = Op{Op: "add"}
		op.Value, err = json.Marshal(fields)
	}
	return op, "-", err
}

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
			if isKeyed {
				return nil, nil, nil, fmt.Errorf("cannot create %s: %s is a map, and %s needs a list", path, path[:len(at)], step)
			}
		case []any:
			if isKeyed && key != "" {
				child = map[string]any{key: want}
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
