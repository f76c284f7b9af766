// Package diff compares two builds field by field, and shows no secret value.
package diff

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/api/resource"

	"kgen/internal/jsonptr"
	"kgen/internal/layer"
	"kgen/internal/secret"
	"kgen/internal/sops"
)

// Sign says on which side something is.
type Sign string

// The signs.
const (
	Removed Sign = "-"
	Added   Sign = "+"
	Changed Sign = "~"
)

// Resource is one resource that differs.
type Resource struct {
	Sign  Sign
	ID    layer.ID
	Lines []Line
}

// Line is a value that only one side has.
type Line struct {
	Sign         Sign
	Field, Value string
}

// Compare returns the differences. isSecret says which values, outside Secrets, must not be shown.
func Compare(before, after []*resource.Resource, isSecret func(string) bool) ([]Resource, error) {
	var inSecrets secret.Set // a replacement may have copied one anywhere
	for _, r := range slices.Concat(before, after) {
		inSecrets.AddResource(&r.RNode)
	}
	hide := func(value string) bool {
		return isSecret(value) || inSecrets.Reveals(value) || sops.HoldsCiphertext([]byte(value))
	}
	var found []Resource
	for _, sides := range pair(before, after) {
		var contents [2]any
		var differing Resource
		for i, r := range sides {
			if r == nil {
				continue
			}
			differing.ID = layer.IDOf(&r.RNode)
			data, err := r.MarshalJSON()
			if err != nil {
				return nil, fmt.Errorf("%s cannot be compared: it is not valid JSON data", differing.ID)
			}
			contents[i], _ = jsonptr.Decode(data)
		}
		report := &reporter{hide: hide, inSecret: differing.ID.Kind == "Secret"}
		switch {
		case sides[0] == nil:
			differing.Sign = Added
			report.list(Added, nil, contents[1])
		case sides[1] == nil:
			differing.Sign = Removed
		case cmp.Equal(splitLines(contents[0]), splitLines(contents[1]), cmp.Reporter(report)):
			continue
		default:
			differing.Sign = Changed
		}
		differing.Lines = report.lines
		found = append(found, differing)
	}
	return found, nil
}

// hashSuffix is the form of what kustomize appends to a generated name.
var hashSuffix = regexp.MustCompile(`-[bcdfghkmt2456789]{10}$`)

// pair matches resources by id; then without the hash and the version; then without the namespace.
func pair(before, after []*resource.Resource) (pairs [][2]*resource.Resource) {
	loosely := func(id layer.ID) layer.ID {
		id.APIVersion, id.Name = id.Gvk().Group, hashSuffix.ReplaceAllString(id.Name, "")
		return id.Key()
	}
	anywhere := func(id layer.ID) layer.ID { id.Namespace = ""; return loosely(id) }
	partner := map[*resource.Resource]*resource.Resource{}
	for _, key := range []func(layer.ID) layer.ID{layer.ID.Key, loosely, anywhere} {
		groups := map[layer.ID][2][]*resource.Resource{}
		for i, side := range [][]*resource.Resource{before, after} {
			for _, r := range side {
				if id := key(layer.IDOf(&r.RNode)); partner[r] == nil {
					group := groups[id]
					group[i] = append(group[i], r)
					groups[id] = group
				}
			}
		}
		for _, group := range groups {
			if len(group[0]) == 1 && len(group[1]) == 1 {
				partner[group[0][0]], partner[group[1][0]] = group[1][0], group[0][0]
			}
		}
	}
	for _, r := range before {
		if partner[r] == nil {
			pairs = append(pairs, [2]*resource.Resource{r, nil})
		}
	}
	for _, r := range after {
		pairs = append(pairs, [2]*resource.Resource{partner[r], r})
	}
	return pairs
}

// lines is a multi-line string, so that only the lines that differ are shown.
type lines []string

func splitLines(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			value[key] = splitLines(item)
		}
	case []any:
		for i, item := range value {
			value[i] = splitLines(item)
		}
	case string:
		if strings.Contains(value, "\n") {
			return lines(strings.Split(value, "\n"))
		}
	}
	return value
}

// reporter collects the places at which go-cmp finds a difference.
type reporter struct {
	hide     func(string) bool
	inSecret bool
	path     cmp.Path
	lines    []Line
}

func (r *reporter) PushStep(step cmp.PathStep) { r.path = append(r.path, step) }
func (r *reporter) PopStep()                   { r.path = r.path[:len(r.path)-1] }

func (r *reporter) Report(result cmp.Result) {
	if result.Equal() {
		return
	}
	for side, sign := range []Sign{Removed, Added} {
		var field []string
		var value any
		present := true
		for _, step := range r.path {
			x, y := step.Values()
			if side == 1 {
				x = y
			}
			if present = x.IsValid(); !present {
				break
			}
			parent := value
			value = x.Interface()
			switch step := step.(type) {
			case cmp.MapIndex:
				field = append(field, keyStep(step.Key().String()))
			case cmp.SliceIndex:
				i, j := step.SplitKeys()
				if text, ok := parent.(lines); ok && r.hides(field, strings.Join(text, "\n")) {
					value = text // one line of it could be a part that is not recognised alone
				} else {
					field = append(field, r.itemStep([]int{i, j}[side], parent, value))
				}
			}
		}
		if present {
			r.list(sign, field, value)
		}
	}
}

// list adds a line for each scalar in value.
func (r *reporter) list(sign Sign, field []string, value any) {
	switch whole := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(whole)) {
			r.list(sign, append(field, keyStep(key)), whole[key])
		}
		if len(whole) > 0 {
			return
		}
	case []any:
		for i, item := range whole {
			r.list(sign, append(field, r.itemStep(i, whole, item)), item)
		}
		if len(whole) > 0 {
			return
		}
	case lines:
		value = strings.Join(whole, "\n")
	}
	line := Line{sign, strings.TrimPrefix(strings.Join(field, ""), "."), secret.Hidden}
	if !r.hides(field, fmt.Sprint(value)) {
		line.Value = show(value)
	} else if slices.Contains(r.lines[max(0, len(r.lines)-2):], line) {
		return // another line of the same hidden text
	}
	r.lines = append(r.lines, line)
}

func (r *reporter) hides(field []string, value string) bool {
	if len(field) == 0 {
		return false
	}
	if r.inSecret && (field[0] == ".data" || field[0] == ".stringData" || strings.Contains(field[len(field)-1], "last-applied-configuration")) {
		return true
	}
	return r.hide(value)
}

var plainKey = regexp.MustCompile(`^[\w-]+$`)

func keyStep(key string) string {
	if plainKey.MatchString(key) {
		return "." + key
	}
	return "[" + strconv.Quote(key) + "]"
}

func (r *reporter) itemStep(index int, parent, item any) string {
	if _, ok := parent.(lines); ok {
		return fmt.Sprintf(" line %d", index+1)
	}
	fields, _ := item.(map[string]any)
	if name, _ := fields["name"].(string); plainKey.MatchString(name) && !r.hide(name) {
		return "[name=" + name + "]"
	}
	return fmt.Sprintf("[%d]", index)
}

// show quotes strings, so that "3" differs from 3 and no value can pass for another line.
func show(value any) string {
	if text, ok := value.(string); ok {
		return strconv.Quote(text)
	}
	text, _ := json.Marshal(value) // it was JSON before
	return string(text)
}
