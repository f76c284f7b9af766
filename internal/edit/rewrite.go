package edit

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// rewrite applies c to text. It returns the result in up to two forms, best first: with every field
// that did not change left as it was typed, and printed anew as a whole.
func rewrite(text string, c change) ([]string, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		return nil, err
	}
	if len(doc.Content) == 0 || doc.Content[0].Kind != yaml.MappingNode {
		doc = yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	}
	touched := c.updateMap(doc.Content[0], c.before, c.after)
	printed, err := yaml.MarshalWithOptions(&doc, &yaml.EncoderOptions{SeqIndent: yaml.SequenceIndentStyle(yaml.DeriveSeqIndentStyle(text))})
	if err != nil {
		return nil, err
	}

	head, typed := splitFields(text)
	_, fresh := splitFields(string(printed))
	var spliced strings.Builder
	spliced.WriteString(head)
	for _, f := range typed {
		body := f.body
		i := slices.IndexFunc(fresh, func(other field) bool { return other.key == f.key })
		if slices.ContainsFunc(touched, func(key string) bool { return strings.EqualFold(key, f.key) }) {
			if body = ""; i >= 0 {
				body = fresh[i].body
			}
		}
		if i >= 0 {
			fresh = slices.Delete(fresh, i, i+1)
		}
		spliced.WriteString(body + f.after)
	}
	for _, added := range fresh {
		spliced.WriteString(added.body)
	}
	return []string{spliced.String(), string(printed)}, nil
}

// field is the text of one top-level key, and the blank lines and unindented comments after it.
type field struct{ key, body, after string }

// splitFields returns the text before the first field, and the fields.
func splitFields(text string) (head string, fields []field) {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	var doc yaml.Node
	if yaml.Unmarshal([]byte(text), &doc) != nil || len(doc.Content) == 0 || doc.Content[0].Style == yaml.FlowStyle {
		return text, nil
	}
	lines, pairs := slices.Collect(strings.Lines(text)), doc.Content[0].Content
	end := len(lines)
	for i := len(pairs) - 2; i >= 0; i -= 2 {
		start, bodyEnd := min(pairs[i].Line-1, end), end
		for bodyEnd > start+1 && (lines[bodyEnd-1] == "\n" || lines[bodyEnd-1][0] == '#') {
			bodyEnd--
		}
		fields = append(fields, field{pairs[i].Value, strings.Join(lines[start:bodyEnd], ""), strings.Join(lines[bodyEnd:end], "")})
		end = start
	}
	slices.Reverse(fields)
	return strings.Join(lines[:end], ""), fields
}
