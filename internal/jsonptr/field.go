package jsonptr

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/embedded"
)

// Field names resources or configs, and perhaps a place in them.
type Field struct {
	Kind, Name string
	Pointer    Pointer // nil if there is none
}

func (f Field) String() string {
	text := f.Kind
	if f.Name != "" {
		text += "/" + f.Name
	}
	if len(f.Pointer) > 0 {
		text += ":" + f.Pointer.String()
	}
	return text
}

// ParseField reads KIND[/NAME][:POINTER]. A name may hold colons: the pointer starts at the first :/.
func ParseField(text string) (Field, error) {
	field, err := parseField(text)
	if err != nil {
		return Field{}, fmt.Errorf("%w; write KIND[/NAME][:POINTER], such as Deployment/web:/spec/replicas", err)
	}
	return field, nil
}

// parseField quotes nothing in its errors: after a slip, any part of the text may be a secret value.
func parseField(text string) (Field, error) {
	subject, pointer, hasPointer := strings.Cut(text, ":/")
	kind, name, hasName := strings.Cut(subject, "/")
	switch {
	case kind == "":
		return Field{}, errors.New("the kind is missing")
	case strings.Contains(kind, ":") || strings.Contains(name, "/") || strings.HasSuffix(name, ":"):
		return Field{}, errors.New("a pointer must start with :/")
	case strings.ContainsAny(kind, "=[] \t\n"):
		return Field{}, errors.New("the kind is not one word")
	case hasName && name == "":
		return Field{}, errors.New("the name after the / is missing")
	}
	field := Field{Kind: kind, Name: name}
	if hasPointer {
		var err error
		if field.Pointer, err = Parse("/" + pointer); err != nil {
			return Field{}, errors.New("a step of the pointer lacks its ] (a / inside brackets is written ~1)")
		}
	}
	return field, nil
}

// ParseAssignment reads KIND[/NAME]:POINTER=VALUE. VALUE is a YAML scalar, and is returned as JSON.
func ParseAssignment(text string) (Field, json.RawMessage, error) {
	field, value, err := parseAssignment(text)
	if err != nil {
		return Field{}, nil, fmt.Errorf("%w; write KIND[/NAME]:POINTER=VALUE, such as Deployment/web:/spec/replicas=3", err)
	}
	return field, value, nil
}

func parseAssignment(text string) (Field, json.RawMessage, error) {
	equals := indexOutsideBrackets(text, '=')
	if equals < 0 {
		return Field{}, nil, errors.New("there is no = outside brackets")
	}
	field, err := parseField(text[:equals])
	if err != nil {
		return Field{}, nil, err
	}
	if field.Pointer == nil {
		return Field{}, nil, errors.New("the pointer is missing")
	}
	value, err := parseScalar(text[equals+1:])
	if err != nil {
		return Field{}, nil, err
	}
	encoded, err := json.Marshal(value)
	return field, encoded, err
}

func indexOutsideBrackets(text string, c byte) int {
	depth := 0
	for i := range len(text) {
		switch {
		case text[i] == '[':
			depth++
		case text[i] == ']' && depth > 0:
			depth--
		case text[i] == c && depth == 0:
			return i
		}
	}
	return -1
}

func parseScalar(text string) (any, error) {
	var document yaml.Node
	node := &yaml.Node{}
	if yaml.Unmarshal([]byte(text), &document) == nil && len(document.Content) == 1 {
		node = document.Content[0]
	}
	switch {
	case node.Kind == yaml.MappingNode, node.Kind == yaml.SequenceNode, strings.HasPrefix(text, "{"), strings.HasPrefix(text, "["):
		return nil, errors.New("the value reads as a map or a list: quote it to set a string")
	case strings.HasPrefix(text, `"`), strings.HasPrefix(text, "'"):
		return parseQuoted(text)
	case text == "" || node.Kind != yaml.ScalarNode || node.Value != text:
		return text, nil // YAML would refuse it, or drop a part as a comment, a tag or an anchor
	}
	switch node.Tag {
	case yaml.NodeTagNull:
		return nil, nil
	case yaml.NodeTagBool:
		return strings.EqualFold(text, "true"), nil
	case yaml.NodeTagInt, yaml.NodeTagFloat:
		return parseNumber(text)
	}
	return text, nil
}

func parseQuoted(text string) (any, error) {
	// As a list's only item, the string can be followed by nothing, not even a comment.
	var items []string
	if err := yaml.Unmarshal([]byte("["+text+"]"), &items); err != nil || len(items) != 1 || text[len(text)-1] != text[0] {
		return nil, errors.New("the value starts with a quote, but is not one quoted string")
	}
	return items[0], nil
}

func parseNumber(text string) (any, error) {
	digits := strings.TrimLeft(text, "+-")
	if len(digits) > 1 && digits[0] == '0' && strings.Contains("0123456789_", digits[1:2]) {
		return nil, errors.New("the value is a number with a leading zero: quote it to set a string, or start an octal number with 0o")
	}
	number, ok := embedded.Number(text)
	if !ok {
		return nil, errors.New("the value is not a finite number: quote it to set a string")
	}
	return number, nil
}
