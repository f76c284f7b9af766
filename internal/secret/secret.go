// Package secret keeps secret values out of text that other programs and libraries wrote.
package secret

import (
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Hidden stands in for a value.
const Hidden = "***"

// minLength is the shortest value that is looked for inside other text. A shorter one would hide
// parts of ordinary words, so it is hidden only as a whole, quoted value.
const minLength = 4

// window is how much of a long value gives it away, when YAML has folded it or something has cut it.
const window = 12

// Set is the secret values seen so far. The zero Set is empty, and safe for concurrent use.
type Set struct {
	mu     sync.Mutex
	values []string // not yet in the index
	index  *index
	parts  map[string]bool // of values such as user:password
}

// Add records a value.
func (s *Set) Add(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.values = append(s.values, value)
}

// AddResource records the values of a Secret, and ignores any other resource.
func (s *Set) AddResource(node *yaml.RNode) {
	if node.IsNilOrEmpty() || node.GetKind() != "Secret" {
		return
	}
	for _, name := range []string{"data", "stringData"} {
		if field := node.Field(name); field != nil {
			EachValue(field.Value.YNode(), s.Add)
		}
	}
}

// EachValue visits the scalars below node, apart from keys.
func EachValue(node *yaml.Node, visit func(string)) {
	if node.Kind == yaml.ScalarNode {
		visit(node.Value)
	}
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 1 {
			EachValue(child, visit)
		}
	}
}

// catchUp indexes the values added since the last call, so only a run that has something to mask
// pays for it.
func (s *Set) catchUp() {
	if s.index == nil {
		s.index, s.parts = newIndex(), map[string]bool{}
	}
	for _, value := range s.values {
		s.addSpellings(value)
		s.addSpellings(base64.StdEncoding.EncodeToString([]byte(value)))
		if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
			s.addSpellings(string(decoded))
		}
	}
	s.values = nil
}

// inSingleQuotes turns Go's escapes into those of Helm's schema errors.
var inSingleQuotes = strings.NewReplacer(`\"`, `"`, `'`, `\'`)

// addSpellings indexes each way in which a value may be quoted.
func (s *Set) addSpellings(value string) {
	asJSON, _ := json.Marshal(value)
	asGo := strconv.Quote(value)
	s.index.add(string(asJSON[1 : len(asJSON)-1]))
	s.index.add(asGo[1 : len(asGo)-1])
	s.index.add(strings.ReplaceAll(value, "'", "''"))
	s.index.add(inSingleQuotes.Replace(asGo[1 : len(asGo)-1]))
	whole := strings.TrimSpace(value)
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= minLength || line == whole {
			s.index.add(line)
		}
	}
	if strings.Contains(value, "\n") {
		return
	}
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(":@/=,;|", r) }) {
		if len(part) >= minLength {
			s.parts[part] = true
		}
	}
}

// Reveals reports whether value is a secret, holds one, or is a delimited part of one.
func (s *Set) Reveals(value string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.catchUp()
	return s.parts[value] || s.index.spellings[value] || s.index.foundIn(value)
}

// Mask hides every recorded value in text: raw, escaped, and to or from base64.
func (s *Set) Mask(text string) string {
	if text == "" {
		return ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.catchUp()
	hidden := make([]bool, len(text))
	hide := func(start, length int) {
		for i := range length {
			hidden[start+i] = true
		}
	}
	for start := range len(text) {
		if s.index.windowAt(text, start) {
			hide(start, window)
		} else if length := s.index.shortAt(text, start); length > 0 {
			hide(start, length)
		} else {
			hide(start, s.index.quotedAt(text, start))
		}
	}
	offset := 0
	for line := range strings.Lines(text) { // the short last line of a folded value
		if rest := strings.Trim(line, " \t\r\n\"'"); s.index.endings[rest] {
			hide(offset+strings.Index(line, rest), len(rest))
		}
		offset += len(line)
	}

	var masked strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			masked.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			masked.WriteString(Hidden)
		}
	}
	return masked.String()
}
