package phase2

import (
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/files"
	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/secret"
	"kgen/internal/sops"
)

// secrets collects the values that no message may show.
type secrets struct {
	secret.Set

	mu sync.Mutex
	// unread are the trees whose own Secrets are not in the Set yet. Finding those takes parsing
	// every file again, so it waits until there is something to mask.
	unread []*layer.Layer
}

func (s *secrets) addTree(root *layer.Layer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unread = append(s.unread, root)
}

func (s *secrets) all() *secret.Set {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, root := range s.unread {
		for _, doc := range (layer.Entry{Layer: root}).Documents() {
			s.AddResource(doc.Node)
		}
		for l := range root.Below() {
			s.addPatches(l)
			s.addGenerators(l)
		}
	}
	s.unread = nil
	return &s.Set
}

func (s *secrets) addPatches(l *layer.Layer) {
	for _, p := range l.Patches {
		for _, doc := range p.Docs {
			s.AddResource(doc.Node)
		}
		for _, op := range p.Ops {
			var value yaml.Node
			isData := strings.HasPrefix(op.Path, "/stringData") || strings.HasPrefix(op.Path, "/data") && p.Target.Kind == "Secret"
			if isData && yaml.Unmarshal(op.Value, &value) == nil {
				secret.EachValue(&value, s.Add)
			}
		}
	}
}

func (s *secrets) addGenerators(l *layer.Layer) {
	afterKey := func(pair string) string { return pair[strings.Index(pair, "=")+1:] }
	for _, g := range l.File.Plain.SecretGenerator {
		pairs := slices.Clone(g.LiteralSources)
		for _, path := range g.EnvSources {
			content, _ := l.Disk.ReadFile(l.Join(path))
			pairs = slices.AppendSeq(pairs, strings.Lines(string(content)))
		}
		for _, pair := range pairs {
			if !strings.HasPrefix(pair, "#") {
				s.Add(strings.Trim(afterKey(pair), "\"'\r\n"))
			}
		}
		for _, path := range g.FileSources {
			content, _ := l.Disk.ReadFile(l.Join(afterKey(path)))
			s.Add(string(content))
		}
	}
}

// addGenerated records the values of generated Secrets and, whatever their kind, every value that
// a SOPS file does not show openly.
func (s *secrets) addGenerated(c *resolved.Config, generated []*yaml.RNode) {
	encrypted, open := false, map[string]bool{}
	for _, input := range c.Inputs {
		content, err := input.Writer.Disk.ReadFile(input.Abs())
		if text := (files.Text{Bytes: content}); err == nil && sops.HoldsCiphertext(content) {
			encrypted = true
			for _, value := range sops.Plaintexts(text) {
				open[value] = true
			}
		}
	}
	if encrypted {
		for _, value := range sops.Plaintexts(files.Text{Bytes: c.JSON}) {
			open[value] = true
		}
	}
	for _, node := range generated {
		s.AddResource(node)
		if encrypted && layer.IDOf(node).Key() != c.Key() {
			id := layer.IDOf(node)
			secret.EachValue(node.YNode(), func(value string) {
				if !open[value] && value != id.APIVersion && value != id.Kind && value != id.Name && value != id.Namespace {
					s.Add(value)
				}
			})
		}
	}
}
