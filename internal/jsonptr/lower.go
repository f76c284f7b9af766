package jsonptr

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"kgen/internal/diag"
)

// Limits on copy operations, which stop runaway doubling within a patch or across many.
const (
	MaxCopiedBytes  = 1 << 20
	MaxCopiedValues = 10_000
)

// ErrTooMuchCopied is the refusal to go past those limits.
var ErrTooMuchCopied = fmt.Errorf("the patch copies more than the limit of %d MiB or %d values", MaxCopiedBytes>>20, MaxCopiedValues)

// Verbs lists the operations.
var Verbs = []string{"add", "remove", "replace", "move", "copy", "test"}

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
	Doc                       []byte
	copiedBytes, copiedValues int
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
		p.copiedBytes += len(patched) - len(p.Doc)
		p.copiedValues += countValues(patched) - countValues(p.Doc)
		if p.copiedBytes > MaxCopiedBytes || p.copiedValues > MaxCopiedValues {
			return nil, ErrTooMuchCopied
		}
	}
	p.Doc = patched
	return plain, nil
}

func countValues(doc []byte) (count int) {
	for tokens := json.NewDecoder(bytes.NewReader(doc)); ; {
		token, err := tokens.Token()
		if err != nil {
			return count
		}
		if token != json.Delim('}') && token != json.Delim(']') {
			count++
		}
	}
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
	return nil, fmt.Errorf("unknown operation %q; %s", op.Op, diag.Choose(op.Op, Verbs))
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
		fields[key] = keyValue(list, key, want)
		op = Op{Op: "add"}
		op.Value, err = json.Marshal(fields)
	}
	return op, "-", err
}
