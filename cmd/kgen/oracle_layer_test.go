package main

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"pgregory.net/rapid"
)

// oracleDraw is a tree in the making.
//
// It keeps clear of what docs/differences.md lists, and of mistakes that kgen forgives: two resources
// never get the same id, a merge names its resource exactly, and no patch selects a config.
type oracleDraw struct {
	rapid        *rapid.T
	tree         *oracleTree
	serial       int
	chartsLeft   int
	plugins      bool
	openAPI      bool
	hasNamespace bool
	vars         int
}

func drawOracleTree(t *rapid.T) *oracleTree {
	d := &oracleDraw{rapid: t, tree: &oracleTree{kustomizations: map[string]yamlMap{}, files: map[string]string{}}}
	d.plugins, d.openAPI = d.oneIn(3), d.oneIn(5)
	if d.plugins {
		d.tree.flags = append(d.tree.flags, "--enable-alpha-plugins", "--enable-exec")
	}
	if d.oneIn(8) {
		d.tree.flags = append(d.tree.flags, "--enable-helm")
		d.chartsLeft = 1
	}
	if d.oneIn(10) {
		d.tree.flags = append(d.tree.flags, d.oneOf("--reorder=none", "--enable-managedby-label", "--load-restrictor=LoadRestrictionsNone"))
	}
	top := d.layer([]int{0, 0, 1, 1, 1, 2}[d.below(6)], false)
	d.tree.top = top.dir
	if d.oneIn(10) {
		top.mistake()
	}
	return d.tree
}

// below draws evenly from 0 to n-1; rapid's own numbers lean to the small ones.
func (d *oracleDraw) below(n int) int {
	value := 0
	for span := 1; span < 16*n; span *= 2 {
		if rapid.Bool().Draw(d.rapid, "") {
			value += span
		}
	}
	return value % n
}

func (d *oracleDraw) oneIn(n int) bool { return d.below(n) == n-1 }

func (d *oracleDraw) oneOf(choices ...string) string { return choices[d.below(len(choices))] }

func (d *oracleDraw) oneMapOf(choices ...yamlMap) yamlMap { return choices[d.below(len(choices))] }

// someOf leaves out about half of the fields.
func (d *oracleDraw) someOf(fields yamlMap) yamlMap {
	some := yamlMap{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if d.oneIn(2) {
			some[name] = fields[name]
		}
	}
	return some
}

func (d *oracleDraw) unique(stem string) string {
	d.serial++
	return fmt.Sprint(stem, d.serial)
}

// oracleLayer is a kustomization in the making.
type oracleLayer struct {
	*oracleDraw
	*oracleSet
	dir    string
	fields yamlMap
	shared bool // it is included twice, so it must hold nothing that a prefix leaves alone
}

func (d *oracleDraw) newLayer(stem string, set *oracleSet, shared bool) *oracleLayer {
	l := &oracleLayer{oracleDraw: d, oracleSet: set, dir: d.unique(stem), fields: yamlMap{}, shared: shared}
	d.tree.kustomizations[l.dir] = l.fields
	return l
}

// layer draws a kustomization with depth levels of bases below it.
func (d *oracleDraw) layer(depth int, shared bool) *oracleLayer {
	l := d.newLayer("layer", &oracleSet{}, shared)
	if d.oneIn(2) {
		l.fields["apiVersion"], l.fields["kind"] = "kustomize.config.k8s.io/v1beta1", "Kustomization"
	}
	if depth == 0 || d.oneIn(3) {
		l.addResources()
	}
	if depth > 0 {
		l.addBases(depth - 1)
	}
	if !shared && l.oneIn(3) {
		l.addCorner()
	}
	l.fill(2)
	return l
}

func (l *oracleLayer) addBases(depth int) {
	if !l.shared && l.oneIn(4) {
		l.addSharedBase(depth)
		return
	}
	l.include(l.layer(depth, l.shared))
	if l.oneIn(4) {
		l.include(l.layer(0, l.shared))
	}
}

// addSharedBase includes one base through two layers, whose prefixes keep the copies apart.
func (l *oracleLayer) addSharedBase(depth int) {
	base := l.layer(depth, true)
	for range 2 {
		side := l.newLayer("side", &oracleSet{}, true)
		side.include(base)
		side.fields["namePrefix"] = side.dir + "-"
		side.fill(0)
		for _, r := range side.resources {
			r.hasTwin = true
		}
		l.include(side)
	}
}

func (l *oracleLayer) include(base *oracleLayer) {
	field := "resources"
	if l.oneIn(8) {
		field = "bases"
	}
	l.add(field, "../"+base.dir)
	l.spansNamespaces = l.spansNamespaces || base.spansNamespaces
	for _, r := range base.resources {
		l.resources = append(l.resources, new(*r))
	}
}

// fill draws the fields other than resources, in the order that a build follows them.
func (l *oracleLayer) fill(componentDepth int) {
	l.drawSettings()
	l.drawGenerators()
	for n := 0; n < componentDepth && l.oneIn(6); n++ {
		l.addComponent(componentDepth - 1)
	}
	l.drawPatches()
	l.drawTransformerFields()
	l.drawTransformerConfigs()
	l.drawVars()
}

func (l *oracleLayer) addComponent(depth int) {
	component := l.newLayer("component", l.oracleSet, l.shared)
	component.fields["apiVersion"], component.fields["kind"] = "kustomize.config.k8s.io/v1alpha1", "Component"
	component.fields["commonAnnotations"] = yamlMap{"component": component.dir} // it may not be empty
	if l.oneIn(3) {
		component.addResources()
	}
	component.fill(depth)
	l.add("components", "../"+component.dir)
}

func (l *oracleLayer) add(field string, entry any) {
	entries, _ := l.fields[field].(yamlList)
	l.fields[field] = append(entries, entry)
}

// file adds a file to the layer's folder, and gives its name there.
func (l *oracleLayer) file(stem, content string) string {
	name := l.unique(stem) + ".yaml"
	l.tree.files[path.Join(l.dir, name)] = content
	return name
}

// mistake adds something that kustomize refuses.
func (l *oracleLayer) mistake() {
	const absent = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: absent}\n"
	mistakes := []struct {
		field string
		entry any
	}{
		{"resources", "absent.yaml"},
		{"resources", "."},
		{"components", "../absent"},
		{"patches", yamlMap{"patch": absent}},
		{"patches", yamlMap{"patch": "- {op: test, path: /kind, value: Absent}", "target": yamlMap{"kind": "Deployment"}}},
		{"patchesStrategicMerge", absent},
		{"replicas", yamlMap{"name": "absent", "count": 1}},
		{"replacements", yamlMap{"source": yamlMap{"name": "absent"}, "targets": yamlList{yamlMap{"select": yamlMap{"kind": "Service"}}}}},
		{"configMapGenerator", yamlMap{"name": "absent", "behavior": "merge"}},
		{"secretGenerator", yamlMap{"name": "repeats", "literals": yamlList{"a=1", "a=2"}}},
		{"vars", yamlMap{"name": "ABSENT", "objref": yamlMap{"apiVersion": "v1", "kind": "Service", "name": "absent"}}},
		{"transformers", "apiVersion: builtin\nkind: Absent\nmetadata: {name: absent}\n"},
		{"validators", "apiVersion: builtin\nkind: LabelTransformer\nmetadata: {name: edits}\nlabels: {a: b}\nfieldSpecs: [{path: metadata/labels, create: true}]\n"},
		{"buildMetadata", "absent"},
		{"unknownField", "x"},
	}
	chosen := mistakes[l.below(len(mistakes))]
	l.add(chosen.field, chosen.entry)
	l.tree.mistake = chosen.field
}

// oracleSet is what a layer has gathered, so that later fields can name something that exists.
type oracleSet struct {
	resources       []*oracleResource
	spansNamespaces bool // two resources differ only in namespace, so no layer may set one
}

type oracleResource struct {
	apiVersion, kind string
	name, namespace  string // the first that it had, by which every field can find it
	laterName        string // after the prefixes and suffixes so far, as far as the generator follows them
	generatedIn      string // the layer whose generator made it
	hasTwin          bool   // another resource had the same first name
	needed           bool   // a var reads it, or it has been renamed, so it must stay as it is
}

// pick draws a resource of one of the kinds, or of any. It gives nil if there is none.
func (l *oracleLayer) pick(kinds ...string) *oracleResource {
	return l.pickIf(func(r *oracleResource) bool { return r.isOneOf(kinds) })
}

// pickSole is pick for a field that must find exactly one resource.
func (l *oracleLayer) pickSole(kinds ...string) *oracleResource {
	return l.pickIf(func(r *oracleResource) bool { return r.isOneOf(kinds) && !r.hasTwin })
}

func (l *oracleLayer) pickIf(fits func(*oracleResource) bool) *oracleResource {
	candidates := slices.DeleteFunc(slices.Clone(l.resources), func(r *oracleResource) bool { return !fits(r) })
	if len(candidates) == 0 {
		return nil
	}
	return candidates[l.below(len(candidates))]
}

func (r *oracleResource) isOneOf(kinds []string) bool {
	return len(kinds) == 0 || slices.Contains(kinds, r.kind)
}

// header is the start of a document with the resource's first id.
func (r *oracleResource) header() string {
	header := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n", r.apiVersion, r.kind, r.name)
	if r.namespace != "" {
		header += "  namespace: " + r.namespace + "\n"
	}
	return header
}

// gather notes a new resource.
func (s *oracleSet) gather(apiVersion, kind, name, namespace string) *oracleResource {
	r := &oracleResource{apiVersion: apiVersion, kind: kind, name: name, laterName: name, namespace: namespace}
	s.resources = append(s.resources, r)
	return r
}
