package main

import "fmt"

const oracleConfiguration = `
nameReference:
- kind: ConfigMap
  fieldSpecs: [{kind: Widget, path: spec/settings}]
commonLabels: [{kind: Widget, path: spec/selector, create: true}]
commonAnnotations: [{kind: Widget, path: spec/notes, create: true}]
namespace: [{kind: Widget, path: spec/home, create: true}]
namePrefix: [{kind: Widget, path: spec/secretRef/name}]
images: [{kind: Widget, path: spec/image}]
replicas: [{kind: Widget, path: spec/size}]
varReference: [{kind: Widget, path: spec/greeting}]
`

const oracleCRD = `
example.com/v1.Widget:
  Schema:
    properties:
      apiVersion: {type: string}
      kind: {type: string}
      metadata: {type: object}
      spec: {$ref: example.com/v1.WidgetSpec}
example.com/v1.WidgetSpec:
  Schema:
    properties:
      secretRef: {x-kubernetes-object-ref-api-version: v1, x-kubernetes-object-ref-kind: Secret}
      odds: {x-kubernetes-annotation: ""}
      embeddedLabels: {x-kubernetes-label-selector: ""}
`

const oracleOpenAPI = `
definitions:
  example.v1.Widget:
    x-kubernetes-group-version-kind: [{group: example.com, version: v1, kind: Widget}]
    properties:
      spec:
        properties:
          parts: {type: array, x-kubernetes-patch-strategy: merge, x-kubernetes-patch-merge-key: name, items: {type: object}}
`

// oracleClusterWidgets goes after oracleOpenAPI, and makes Widgets cluster-scoped.
const oracleClusterWidgets = `
paths:
  /apis/example.com/v1/widgets:
    get: {x-kubernetes-group-version-kind: {group: example.com, version: v1, kind: Widget}}
`

// drawSettings draws the fields that steer others. Some count only at the top, but may stand anywhere.
func (l *oracleLayer) drawSettings() {
	if l.oneIn(10) {
		l.fields["metadata"] = yamlMap{"name": l.dir, "annotations": yamlMap{"owner": "ops"}}
	}
	if l.oneIn(6) {
		l.add("configurations", l.file("configuration", oracleConfiguration))
	}
	if l.oneIn(8) {
		l.add("crds", l.file("crd", oracleCRD))
	}
	if l.openAPI && l.oneIn(2) {
		if l.oneIn(5) {
			l.fields["openapi"] = yamlMap{"version": "v1.21.2"}
		} else {
			l.fields["openapi"] = yamlMap{"path": l.file("openapi", oracleOpenAPI+l.oneOf("", "", oracleClusterWidgets))}
		}
	}
	if l.oneIn(3) {
		for _, option := range []string{"originAnnotations", "transformerAnnotations", "managedByLabel"} {
			if l.oneIn(2) {
				l.add("buildMetadata", option)
			}
		}
	}
	if l.oneIn(4) {
		l.fields["sortOptions"] = l.oneMapOf(yamlMap{"order": "fifo"}, yamlMap{"order": "fifo"}, yamlMap{"order": "legacy"},
			yamlMap{"order": "legacy", "legacySortOptions": yamlMap{"orderFirst": yamlList{"Widget", "Service"}, "orderLast": yamlList{"ConfigMap"}}},
			yamlMap{"order": "legacy", "legacySortOptions": yamlMap{"orderFirst": yamlList{}, "orderLast": yamlList{}}})
	}
}

func (l *oracleLayer) drawTransformerFields() {
	if !l.spansNamespaces && l.oneIn(3) {
		l.fields["namespace"] = l.oneOf("prod", "blue", "default")
	}
	l.drawPrefixAndSuffix()
	if l.oneIn(5) {
		l.fields["commonLabels"] = l.pairs()
	}
	for n := 0; n < 2 && l.oneIn(3); n++ {
		entry := l.someOf(yamlMap{"includeSelectors": true, "includeTemplates": true, "includeVolumeClaimTemplates": true,
			"fields": yamlList{yamlMap{"kind": "Widget", "path": "spec/labels", "create": true}}})
		entry["pairs"] = l.pairs()
		l.add("labels", entry)
	}
	if l.oneIn(4) {
		l.fields["commonAnnotations"] = l.pairs()
	}
	if r := l.pick("Deployment", "StatefulSet"); r != nil && l.oneIn(4) {
		l.add("replicas", yamlMap{"name": r.name, "count": l.below(4)})
	}
	for n := 0; n < 2 && l.oneIn(3); n++ {
		l.add(l.oneOf("images", "images", "images", "imageTags"), l.image())
	}
	for n := 0; n < 2 && l.oneIn(3); n++ {
		if entry := l.replacementEntry(); entry != nil {
			l.add("replacements", entry)
		}
	}
}

func (l *oracleLayer) drawPrefixAndSuffix() {
	if l.fields["namePrefix"] == nil && l.oneIn(3) {
		l.fields["namePrefix"] = l.oneOf("a-", "b-")
	}
	if l.oneIn(4) {
		l.fields["nameSuffix"] = l.oneOf("-x", "-y")
	}
	prefix, _ := l.fields["namePrefix"].(string)
	suffix, _ := l.fields["nameSuffix"].(string)
	for _, r := range l.resources {
		r.laterName = prefix + r.laterName + suffix
	}
}

// pairs draws labels or annotations.
func (l *oracleLayer) pairs() yamlMap {
	return l.oneMapOf(yamlMap{"team": "shop"}, yamlMap{"team": "bank", "owner": "ops"}, yamlMap{"app": "over"},
		yamlMap{"example.com/on": "true", "version": "1.10", "empty": ""}, yamlMap{"track": "yes", "count": "012"})
}

func (l *oracleLayer) image() yamlMap {
	image := l.oneMapOf(yamlMap{"newTag": "2.0"}, yamlMap{"newName": "busybox"}, yamlMap{"digest": "sha256:4567cdef"},
		yamlMap{"newName": "mirror.example/any", "newTag": "3", "digest": "sha256:89ab"}, yamlMap{"tagSuffix": "-debug"})
	image["name"] = l.oneOf("nginx", "busybox", "registry.example:5000/app")
	return image
}

// replacementEntry is an entry of `replacements`, or nil if the layer has too little in it.
func (l *oracleLayer) replacementEntry() yamlMap {
	source, target := l.pickSole(), l.pick()
	if source == nil {
		return nil
	}
	replacement := l.oneMapOf(
		yamlMap{"source": yamlMap{"kind": source.kind, "name": source.name}},
		yamlMap{"source": yamlMap{"name": source.name, "fieldPath": "apiVersion", "options": yamlMap{"delimiter": "/", "index": 0}}},
		yamlMap{"source": yamlMap{"kind": source.kind, "name": source.name, "namespace": source.namespace, "fieldPath": "metadata.name"}},
		yamlMap{"sourceValue": l.oneOf("fixed", "5", "true")},
	)
	create := yamlMap{"create": true}
	deployments := yamlMap{"kind": "Deployment"}
	replacement["targets"] = yamlList{l.oneMapOf(
		yamlMap{"select": yamlMap{"kind": target.kind}, "fieldPaths": yamlList{"metadata.annotations.[example.com/from]"}, "options": create},
		yamlMap{"select": yamlMap{"name": target.name}, "fieldPaths": yamlList{"replaced.one", "replaced.two"}, "options": create},
		yamlMap{"select": yamlMap{"labelSelector": "app=web"}, "reject": yamlList{yamlMap{"name": target.name}},
			"fieldPaths": yamlList{"metadata.labels.from"}, "options": create},
		yamlMap{"select": deployments, "fieldPaths": yamlList{"spec.template.spec.containers.[name=app].env.[name=FROM].value"}, "options": create},
		yamlMap{"select": deployments, "fieldPaths": yamlList{"spec.template.spec.containers.*.workingDir"}, "options": create},
		yamlMap{"select": deployments, "fieldPaths": yamlList{"spec.template.spec.initContainers.0.image"},
			"options": yamlMap{"delimiter": ":", "index": l.below(4) - 1}},
	)}
	switch l.below(4) {
	case 0:
		return yamlMap{"path": l.file("replacement", mustYAML(replacement))}
	case 1:
		return yamlMap{"path": l.file("replacements", mustYAML(yamlList{replacement}))}
	}
	return replacement
}

func (l *oracleLayer) drawVars() {
	r := l.pickSole("Service", "ConfigMap", "Deployment")
	if r == nil || l.shared || !l.oneIn(4) { // a shared base would declare its var twice
		return
	}
	r.needed = true
	l.vars++
	entry := l.someOf(yamlMap{"fieldref": yamlMap{"fieldPath": l.oneOf("metadata.name", "kind")}})
	entry["name"] = fmt.Sprint("VAR", l.vars)
	entry["objref"] = yamlMap{"apiVersion": r.apiVersion, "kind": r.kind, "name": r.name}
	l.add("vars", entry)
}
