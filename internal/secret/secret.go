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
	mu        sync.Mutex
	values    []string // not yet in spellings
	spellings map[string]bool
	parts     map[string]bool // of values such as user:password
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

// spell works out, only when there is something to mask, each way in which a value may be quoted.
func (s *Set) spell() {
	if s.spellings == nil {
		s.spellings, s.parts = map[string]bool{}, map[string]bool{}
	}
	for _, value := range s.values {
		forms := []string{value, base64.StdEncoding.EncodeToString([]byte(value))}
		if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
			forms = append(forms, string(decoded))
		}
		for _, form := range forms {
			asJSON, _ := json.Marshal(form)
			asGo := strconv.Quote(form)
			s.spellings[string(asJSON[1:len(asJSON)-1])] = true
			s.spellings[asGo[1:len(asGo)-1]] = true
			s.spellings[strings.ReplaceAll(form, "'", "''")] = true
			for part := range strings.FieldsFuncSeq(form, func(r rune) bool { return strings.ContainsRune(":@/=,;|", r) }) {
				s.parts[part] = len(part) >= minLength && !strings.Contains(form, "\n")
			}
			for line := range strings.Lines(form) {
				if line = strings.TrimSpace(line); len(line) >= minLength || line == strings.TrimSpace(form) {
					s.spellings[line] = true
				}
			}
		}
	}
	s.values = nil
	delete(s.spellings, "")
}

// Reveals reports whether value is a secret, holds one, or is a delimited part of one.
func (s *Set) Reveals(value string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spell()
	for spelling := range s.spellings {
		if value == spelling || len(spelling) >= minLength && strings.Contains(value, spelling) {
			return true
		}
	}
	return s.parts[value]
}

// Mask hides every recorded value in text: raw, escaped, and to or from base64.
func (s *Set) Mask(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spell()
	hidden := make([]bool, len(text))
	hide := func(start, length int) {
		for i := range length {
			hidden[start+i] = true
		}
	}
	windows := map[string][]int{}
	for i := 0; i+window <= len(text); i++ {
		windows[text[i:i+window]] = append(windows[text[i:i+window]], i)
	}
	for spelling := range s.spellings {
		for i := 0; i+window <= len(spelling); i++ {
			for _, start := range windows[spelling[i:i+window]] {
				hide(start, window)
			}
			delete(windows, spelling[i:i+window])
		}
		for start := 0; len(spelling) < window; start++ {
			found := strings.Index(text[start:], spelling)
			if found < 0 {
				break
			}
			if start += found; len(spelling) >= minLength || quoted(text, start, start+len(spelling)) {
				hide(start, len(spelling))
			}
		}
	}
	offset := 0
	for line := range strings.Lines(text) { // the short last line of a folded value
		if rest := strings.Trim(line, " \t\r\n\"'"); rest != "" && len(rest) < window && s.endsValue(rest) {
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

func quoted(text string, start, end int) bool {
	return start > 0 && end < len(text) && text[start-1] == text[end] && strings.IndexByte("\"'`", text[end]) >= 0
}

func (s *Set) endsValue(rest string) bool {
	for spelling := range s.spellings {
		if len(spelling) > window && strings.HasSuffix(spelling, rest) {
			return true
		}
	}
	return false
}
