package resolved

import (
	"cmp"
	"slices"
	"strings"

	"kgen/internal/layer"
)

// naming is what some layers do to the names of the resources that pass through them.
type naming struct {
	namespace, prefix, suffix string
	unknown                   bool // they may rename in ways that only a build can tell
}

// SameNames reports whether resources that leave the visits a and b with one id still have one
// id where the two paths meet. It is not certain if they pass something that could rename them.
func SameNames(a, b *Visit) (same, certain bool) {
	aboveA := map[*Visit]bool{}
	for v := a.Parent; v != nil; v = v.Parent {
		aboveA[v] = true
	}
	meet := b.Parent
	for meet != nil && !aboveA[meet] {
		meet = meet.Parent
	}
	if meet == nil {
		return false, true
	}
	first, second := namingBetween(a, meet), namingBetween(b, meet)
	certain = !first.unknown && !second.unknown
	first.unknown, second.unknown = false, false
	return first == second, certain
}

func namingBetween(v, top *Visit) (n naming) {
	for ; v.Parent != top; v = v.Parent {
		if v.Layer.IsComponent() && renames(v.Parent.Layer.Components) {
			n.unknown = true // only some of those Components come after v
		}
		if !v.Parent.Layer.IsComponent() {
			n.pass(v.Parent.Layer)
		}
	}
	n.unknown = n.unknown || v.Layer.IsComponent() && renames(top.Layer.Components)
	return n
}

func renames(components []layer.Entry) bool {
	var n naming
	for _, component := range components {
		n.pass(component.Layer)
	}
	return n != naming{}
}

func (n *naming) pass(l *layer.Layer) {
	for _, component := range l.Components {
		n.pass(component.Layer)
	}
	k := &l.File.Plain
	n.namespace, n.prefix, n.suffix = cmp.Or(k.Namespace, n.namespace), k.NamePrefix+n.prefix, n.suffix+k.NameSuffix
	n.unknown = n.unknown || len(k.Transformers)+len(k.Replacements) > 0 || slices.ContainsFunc(l.Patches, mayRename)
}

func mayRename(p *layer.Patch) bool {
	for _, op := range p.Ops {
		if slices.Contains([]string{"", "/apiVersion", "/kind", "/metadata"}, op.Path) || strings.HasPrefix(op.Path, "/metadata/name") {
			return true
		}
	}
	return p.Options.AllowNameChange || p.Options.AllowKindChange
}
