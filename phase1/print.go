package phase1

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
	k8syaml "sigs.k8s.io/yaml"

	"kgen/internal/diag"
	"kgen/internal/files"
	"kgen/internal/jsonptr"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/resolved"
)

// item is a resolved config or chart, as a plan shows it.
type item struct {
	layer.ID
	Role         layer.Role          `json:"role"`
	Directory    string              `json:"directory"`
	DeclaredAt   diag.Pos            `json:"declaredAt"`
	OverriddenAt []diag.Pos          `json:"overriddenAt"`
	Config       object              `json:"config"`
	SetAt        map[string]diag.Pos `json:"setAt"`
}

func (p *Plan) itemsOf(v *resolved.Visit) (items []item) {
	for _, c := range v.Charts {
		id := layer.ID{APIVersion: "builtin", Kind: kust.HelmGenerator, Name: cmp.Or(c.ReleaseName, c.Name)}
		items = append(items, item{id, layer.Generator, v.Layer.Name("."), c.Pos, c.Overrides, p.values[c](), nil})
	}
	for _, role := range layer.Roles {
		for _, c := range v.Configs[role] {
			items = append(items, item{c.ID, role, v.Layer.Name(c.Dir), c.Pos, c.Overrides, p.values[c](), nil})
		}
	}
	return items
}

func (p *Plan) items() []item {
	items := []item{}
	for v := range p.Root.All() {
		items = append(items, p.itemsOf(v)...)
	}
	return items
}

// YAML returns the resolved configs as a stream, with the file and line that set each value.
func (p *Plan) YAML() ([]byte, error) {
	var out bytes.Buffer
	for i, it := range p.items() {
		if i > 0 {
			out.WriteString("---\n")
		}
		node := toNode(it.Config)
		node.HeadComment = fmt.Sprintf("%s declared at %s, runs in %s", it.Role, it.DeclaredAt, it.Directory)
		doc, err := yaml.String(node)
		if err != nil {
			return nil, err
		}
		out.WriteString(doc)
	}
	return out.Bytes(), nil
}

func toNode(value any) *yaml.Node {
	switch value := value.(type) {
	case object:
		rank := map[string]int{"apiVersion": -3, "kind": -2, "metadata": -1}
		node := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range slices.SortedFunc(maps.Keys(value), func(a, b string) int { return cmp.Or(rank[a]-rank[b], cmp.Compare(a, b)) }) {
			node.Content = append(node.Content, yaml.NewStringRNode(key).YNode(), toNode(value[key]))
		}
		return node
	case list:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		for _, element := range value {
			node.Content = append(node.Content, toNode(element))
		}
		return node
	}
	l := value.(leaf)
	node := yaml.NewScalarRNode(string(toJSON(l))).YNode()
	if text, ok := l.value.(string); ok {
		node = yaml.NewStringRNode(text).YNode()
		if yaml.IsValueNonString(text) {
			node.Style = yaml.DoubleQuotedStyle
		}
	}
	node.LineComment = l.pos.String()
	return node
}

// JSON returns the resolved configs for tools. Fields may be added to it, but none is removed.
func (p *Plan) JSON() ([]byte, error) {
	items := p.items()
	for i := range items {
		items[i].OverriddenAt = append([]diag.Pos{}, items[i].OverriddenAt...)
		items[i].SetAt = map[string]diag.Pos{}
		recordPositions(items[i].SetAt, nil, items[i].Config)
	}
	out, err := json.MarshalIndent(map[string]any{"configs": items}, "", "  ")
	return append(out, '\n'), err
}

func recordPositions(into map[string]diag.Pos, at jsonptr.Pointer, value any) {
	switch value := value.(type) {
	case object:
		for key, element := range value {
			recordPositions(into, append(at, key), element)
		}
	case list:
		for i, element := range value {
			recordPositions(into, append(at, strconv.Itoa(i)), element)
		}
	case leaf:
		into[at.String()] = value.pos
	}
}

// Outline draws the layers, their configs, and who overrode each.
func (p *Plan) Outline() []byte {
	var out bytes.Buffer
	p.branch(p.Root).draw(&out, "", "")
	return out.Bytes()
}

type branch struct {
	label    string
	children []branch
}

func (p *Plan) branch(v *resolved.Visit) branch {
	b := branch{label: v.Layer.Name(".")}
	if v.Layer.IsComponent() {
		b.label += " (Component)"
	}
	for _, child := range v.Children() {
		b.children = append(b.children, p.branch(child))
	}
	for _, it := range p.itemsOf(v) {
		config := branch{label: fmt.Sprintf("%s %s at %s", it.Role, it.ID, it.DeclaredAt)}
		for _, pos := range it.OverriddenAt {
			config.children = append(config.children, branch{label: "overridden at " + pos.String()})
		}
		b.children = append(b.children, config)
	}
	for _, removed := range p.removed[v] {
		b.children = append(b.children, branch{label: removed})
	}
	return b
}

func (b branch) draw(out *bytes.Buffer, first, rest string) {
	out.WriteString(first + strings.ReplaceAll(b.label, "\n", " ") + "\n")
	for i, child := range b.children {
		if i < len(b.children)-1 {
			child.draw(out, rest+"├── ", rest+"│   ")
		} else {
			child.draw(out, rest+"└── ", rest+"    ")
		}
	}
}

// show returns the chart as one config, with all of its values merged under valuesInline.
func (c *chart) show() object {
	var shown any
	for _, e := range c.history {
		by := author{e.writer, files.Text{Start: diag.Pos{File: e.pos().File, Line: 1}}}
		node, pos := e.writer.File.Node("helmCharts", e.index)
		settings := e.settings()
		if shown == nil {
			settings["apiVersion"], settings["kind"] = "builtin", kust.HelmGenerator
			settings["metadata"] = object{"name": cmp.Or(e.spec().ReleaseName, e.spec().Name)}
		}
		shown, _ = mergeValues(shown, by.sign(settings, node, pos.Line))
		texts, _ := e.values()
		for _, text := range texts {
			var values object
			if k8syaml.Unmarshal(text.Bytes, &values) != nil {
				continue // Helm reports a broken file
			}
			signed := by.sign(object{"valuesInline": values}, node, pos.Line)
			if text.Start.File != "" {
				var lines yaml.Node
				_ = yaml.Unmarshal(text.Bytes, &lines)
				signed = object{"valuesInline": author{e.writer, text}.sign(values, &lines, 1)}
			}
			if merged, err := mergeValues(shown, signed); err == nil {
				shown = merged
			}
		}
	}
	return shown.(object)
}
