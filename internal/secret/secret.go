// Package secret keeps secret values out of text that other programs and libraries wrote.
package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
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

// Set is the secret values seen so far. The zero Set is empty, and safe for concurrent use.
type Set struct {
	mu        sync.Mutex
	values    []string // not yet in spellings
	spellings map[string]bool
}

// Add records a value.
func (s *Set) Add(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.values = append(s.values, value)
}

// AddResource records the values of a Secret, and ignores any other resource.
func (s *Set) AddResource(node *yaml.RNode) {
	if node.GetKind() != "Secret" {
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
		s.spellings = map[string]bool{}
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

// Reveals reports whether value is a secret or holds one.
func (s *Set) Reveals(value string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spell()
	for spelling := range s.spellings {
		if value == spelling || len(spelling) >= minLength && strings.Contains(value, spelling) {
			return true
		}
	}
	return false
}

// Mask hides every recorded value in text: raw, escaped, and to or from base64.
func (s *Set) Mask(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spell()
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	for _, spelling := range slices.SortedFunc(maps.Keys(s.spellings), longestFirst) {
		if len(spelling) >= minLength {
			text = strings.ReplaceAll(text, spelling, Hidden)
			continue
		}
		for _, quote := range []string{`"`, `'`, "`"} {
			text = strings.ReplaceAll(text, quote+spelling+quote, quote+Hidden+quote)
		}
	}
	return text
}

// dumps are the ways in which kustomize's errors print a resource, a config or a Go value.
var dumps = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`(?s)(: node contents:|nodes unequal:|number of entries:|\*\*\*\* Too many possible).*`), ""},
	{regexp.MustCompile("(?s) with config: `.*`"), ""},
	{regexp.MustCompile(`map\[string\]interface \{\}\{.*\}|map\[.*\]`), "{...}"},
	{regexp.MustCompile(` &\{0x.*?\}:`), ":"},
	{regexp.MustCompile(`resid\.ResId\{.*?Kind:"(.*?)".*?Name:(".*?").*?\}`), "$1 $2"},
	{regexp.MustCompile("cannot (unmarshal|decode) (!!\\w+) `.*?`"), "cannot $1 $2"},
	{regexp.MustCompile(`(?s)(invalid utf8 bytes ?:).*`), "invalid UTF-8"},
}

// WithoutDumps replaces each resource that an error of kustomize's prints by its kind and name.
// That protects values which no Set knows.
func WithoutDumps(text string) string {
	var out strings.Builder
	for {
		start := strings.Index(text, `{"`)
		if start < 0 {
			break
		}
		var object struct {
			Kind     any
			Metadata any
		}
		decoder := json.NewDecoder(strings.NewReader(text[start:]))
		out.WriteString(text[:start])
		if decoder.Decode(&object) != nil {
			text = "{...}"
			break
		}
		metadata, _ := object.Metadata.(map[string]any)
		kind, _ := object.Kind.(string)
		name, _ := metadata["name"].(string)
		out.WriteString("{" + strings.TrimSpace(kind+" "+name+" ...") + "}")
		text = text[start+int(decoder.InputOffset()):]
	}
	text = out.String() + text
	for _, dump := range dumps {
		text = dump.pattern.ReplaceAllString(text, dump.with)
	}
	return strings.TrimSpace(text)
}
