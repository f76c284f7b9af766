package report

import (
	"strconv"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"kgen/internal/layer"
	"kgen/internal/resolved"
	"kgen/internal/secret"
	"kgen/internal/sops"
	"kgen/internal/value"
)

// Secrets are the values that no message may show. The builds of one command share them.
type Secrets struct {
	secret.Set

	mu sync.Mutex
	// unread are the trees whose own Secrets are not in the Set yet. Most builds mask nothing.
	unread []*layer.Layer
}

// AddTree records the Secrets in a tree's files and patches.
func (s *Secrets) AddTree(root *layer.Layer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unread = append(s.unread, root)
}

// Mask hides every secret value in text.
func (s *Secrets) Mask(text string) string {
	s.readTrees()
	return s.Set.Mask(text)
}

// Reveals reports whether text is, or holds, a value that Mask would hide.
func (s *Secrets) Reveals(text string) bool {
	s.readTrees()
	return s.Set.Reveals(text)
}

func (s *Secrets) readTrees() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, root := range s.unread {
		for _, doc := range root.Documents() {
			s.AddResource(doc.Node)
		}
		for l := range root.Below() {
			for _, p := range l.Patches {
				s.addPatch(p)
			}
		}
	}
	s.unread = nil
}

func (s *Secrets) addPatch(p *layer.Patch) {
	for _, doc := range p.Docs {
		s.AddResource(doc.Node)
	}
	for _, op := range p.Ops {
		var written yaml.Node
		isData := strings.HasPrefix(op.Path, "/stringData") || strings.HasPrefix(op.Path, "/data") && p.Target.Kind == "Secret"
		if isData && yaml.Unmarshal(op.Value, &written) == nil {
			secret.EachValue(&written, s.Add)
		}
	}
}

// AddUnparsed records what may be values in a program's output that could not be read.
func (s *Secrets) AddUnparsed(output []byte) {
	const most = 1 << 16
	for line := range strings.Lines(string(output[:min(len(output), most)])) {
		s.Add(strings.Trim(line[strings.Index(line, ":")+1:], " \t\r\n\"'"))
	}
}

// AddGenerated records the values of generated Secrets and, whatever their kind, every value that
// the config's SOPS files do not show openly. It returns the latter.
func (s *Secrets) AddGenerated(c *resolved.Config, generated []*yaml.RNode) (decrypted map[string]bool) {
	open := openValues(c)
	decrypted = map[string]bool{}
	for _, node := range generated {
		s.AddResource(node)
		if id := layer.IDOf(node); open != nil && id.Key() != c.Key() {
			secret.EachValue(node.YNode(), func(text string) {
				if !open[text] && text != id.APIVersion && text != id.Kind && text != id.Name && text != id.Namespace {
					decrypted[text] = true
					if number, err := strconv.ParseFloat(text, 64); err == nil { // printing respells it
						decrypted[string(value.JSON(number))] = true
					}
					s.Add(text)
				}
			})
		}
	}
	return decrypted
}

// openValues returns what a config and its SOPS files show without a key, or nil if it has no such file.
func openValues(c *resolved.Config) (open map[string]bool) {
	for _, input := range c.Inputs {
		file, err := input.Text()
		if err != nil || !sops.HoldsCiphertext(file.Bytes) {
			continue
		}
		if open == nil {
			open = map[string]bool{}
			value.EachScalar(c.Value, func(_ string, s value.Scalar) { open[s.Text()] = true })
		}
		for _, text := range sops.Plaintexts(file) {
			open[text] = true
		}
	}
	return open
}
