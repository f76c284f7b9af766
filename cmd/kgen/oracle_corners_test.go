package main

import (
	"maps"
	"slices"
)

// oracleCorners are things that few trees do, and that a shortcut would get wrong. Each fills a base
// of its own. The layers above transform its resources, but never name them.
var oracleCorners = map[string]func(l *oracleLayer){
	"a source that is also a target": func(l *oracleLayer) {
		source := l.object("v1", "Probe", nil)
		l.object("v1", "Gauge", nil)
		options := yamlMap{"delimiter": "-", "index": l.below(3) - 1}
		l.add("replacements", yamlMap{"source": yamlMap{"name": source},
			"targets": yamlList{yamlMap{"select": yamlMap{}, "fieldPaths": yamlList{"metadata.name"}, "options": options}}})
		l.object("v1", "Meter", nil)
	},
	"an unusual source": func(l *oracleLayer) {
		l.add("resources", l.file("list", "apiVersion: example.com/v1\nkind: "+l.unique("Odd")+"List\nvalue: placeholder-000000000000\n"))
		source := yamlMap{"group": "example.com", "fieldPath": "value", "options": yamlMap{"delimiter": "-", "index": l.below(2)}}
		target := yamlMap{"select": yamlMap{"name": l.object("v1", "Probe", yamlMap{"value": "old"})}, "fieldPaths": yamlList{"value"}}
		targets := []yamlList{{target}, {}}[l.below(2)]
		l.add("replacements", yamlMap{"path": l.file("replacement", mustYAML(yamlMap{"source": source, "targets": targets}))})
	},
	"a subject in another namespace": func(l *oracleLayer) {
		accounts := l.newLayer("accounts", &oracleSet{}, false)
		name := accounts.object("v1", "ServiceAccount", yamlMap{"metadata": yamlMap{"namespace": "old"}})
		namespace := l.oneOf("default", "default", "other")
		accounts.fields["namespace"], accounts.fields["namePrefix"] = namespace, "p-"
		l.add("resources", "../"+accounts.dir)
		l.object("v1", "ConfigMap", nil)
		l.object("rbac.authorization.k8s.io/v1", "RoleBinding", yamlMap{"metadata": yamlMap{"namespace": "team"},
			"subjects": yamlList{yamlMap{"kind": "ServiceAccount", "name": name, "namespace": namespace}}})
	},
	"a directory of configs that works on them": func(l *oracleLayer) {
		l.object("v1", "Probe", nil)
		dir := l.newLayer("configs", &oracleSet{}, false)
		fields := func(path string) yamlMap {
			return yamlMap{"annotations": yamlMap{"a": "b"}, "fieldSpecs": yamlList{yamlMap{"path": path, "create": true}}}
		}
		name := dir.object("builtin", "AnnotationsTransformer", fields("one"))
		patch := fields("two")
		patch["apiVersion"], patch["kind"], patch["metadata"] = "builtin", "AnnotationsTransformer", yamlMap{"name": name, "annotations": yamlMap{"c": "d"}}
		dir.add("patches", yamlMap{"patch": mustYAML(patch)})
		maps.Copy(dir.fields, l.someOf(yamlMap{
			"sortOptions": yamlMap{"order": "unknown"},
			"replacements": yamlList{yamlMap{"source": yamlMap{"name": name, "fieldPath": "metadata.annotations"},
				"targets": yamlList{yamlMap{"select": yamlMap{}, "fieldPaths": yamlList{"annotations"}}}}},
		}))
		if holder := []*oracleLayer{l, dir}[l.below(2)]; l.openAPI {
			holder.fields["openapi"] = yamlMap{"path": holder.file("openapi", oracleOpenAPI+oracleConfigSchema)}
		}
		l.add("transformers", "../"+dir.dir)
	},
	"two resources with one id for a while": func(l *oracleLayer) {
		first := l.object("v1", "Probe", nil)
		second := l.object("v1", "Probe", yamlMap{"metadata": yamlMap{"labels": yamlMap{"goes": "away"}}})
		l.object("v1", "Probe", nil)
		l.add("patches", yamlMap{"target": yamlMap{"name": first}, "patch": "- {op: replace, path: /metadata/name, value: " + second + ", from: 1}"})
		l.add("patches", yamlMap{"target": yamlMap{"labelSelector": "goes=away"}, "patch": "kind: Probe\nmetadata: {name: any}\n$patch: delete"})
	},
	"resources that kustomize treats apart": func(l *oracleLayer) {
		l.object("v1", "Namespace", nil)
		l.object("v1", "ConfigMap", nil)
		l.object("example.com/v1", "Namespace", nil)
		l.object("config.kubernetes.io/v1", "ResourceList", yamlMap{"functionConfig": yamlMap{"a": "b"}})
	},
	"entries that do nothing": func(l *oracleLayer) {
		l.add("secretGenerator", yamlMap{"name": l.unique("odd"), "literals": yamlList{"key=a" + l.oneOf("\u0085", "\u2028", "\u00a0") + "b"}})
		l.add("patches", yamlMap{"target": yamlMap{"name": "("}, "path": l.file("patch", "# nothing\n")})
		if l.oneIn(3) {
			l.addBuiltin("validators", "LabelTransformer", yamlMap{"labels": yamlMap{"validated-by": ""}, "fieldSpecs": yamlList{yamlMap{"path": "metadata/labels", "create": true}}})
		}
	},
}

const oracleConfigSchema = `
  builtin.AnnotationsTransformer:
    x-kubernetes-group-version-kind: [{group: "", version: builtin, kind: AnnotationsTransformer}]
    properties:
      fieldSpecs: {type: array, x-kubernetes-patch-strategy: merge, x-kubernetes-patch-merge-key: path, items: {type: object}}
`

func (l *oracleLayer) addCorner() {
	name := l.oneOf(slices.Sorted(maps.Keys(oracleCorners))...)
	corner := l.newLayer("corner", &oracleSet{}, false)
	oracleCorners[name](corner)
	l.tree.configFeatures = append(l.tree.configFeatures, name)
	l.add("resources", "../"+corner.dir)
}

// object adds a resource that no other layer knows of, and gives its name.
func (l *oracleLayer) object(apiVersion, kind string, fields yamlMap) string {
	object, metadata := yamlMap{"apiVersion": apiVersion, "kind": kind}, yamlMap{"name": l.unique("odd")}
	maps.Copy(object, fields)
	given, _ := fields["metadata"].(yamlMap)
	maps.Copy(metadata, given)
	object["metadata"] = metadata
	l.add("resources", l.file("object", mustYAML(object)))
	return metadata["name"].(string)
}
