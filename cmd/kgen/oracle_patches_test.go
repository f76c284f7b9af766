package main

import (
	"slices"
	"strings"
)

// oracleMergePatches has, by kind, what may follow the name in a strategic merge patch.
var oracleMergePatches = map[string][]string{
	"Deployment": {
		"spec: {replicas: 3, strategy: {type: Recreate}}",
		"  finalizers: [example.com/b]",
		"spec: {template: {spec: {containers: [{name: app, env: [{name: NEW, value: '1'}, {name: TEXT, value: 'yes'}]}]}}}",
		"spec: {template: {spec: {containers: [{name: extra, image: nginx, envFrom: [{configMapRef: {name: <ConfigMap>}}]}]}}}",
		"spec: {template: {spec: {containers: [{name: app, ports: [{containerPort: 80, protocol: UDP}], args: null}]}}}",
		"spec: {template: {spec: {containers: [{name: proxy, $patch: delete}]}}}",
		"spec: {template: {spec: {volumes: [{name: only, secret: {secretName: <Secret>}}, {$patch: replace}]}}}",
		"spec: {template: {spec: {schedulingGates: [{name: gate}], tolerations: [{key: a}]}}}",
		"spec: {template: {metadata: {labels: {track: null, owner: patched}}}}",
		"spec: {selector: {matchLabels: {team: patched}}}",
	},
	"StatefulSet": {"spec: {template: {spec: {containers: [{name: app, image: 'nginx:patched'}]}}}"},
	"Service":     {"spec: {ports: [{port: 53, protocol: TCP}, {port: 80, targetPort: 8080}]}", "spec: {selector: {$patch: replace, app: new}}"},
	"ConfigMap":   {"data:\n  added: <text>", "data: {text: null}"},
	"Secret":      {"stringData: {added: value}"},
	"Widget": {
		"spec: {parts: [{name: b, weight: 5}, {name: c}]}",
		"spec:\n  patched: <scalar>",
		"spec: {embedded: {spec: {containers: [{name: second, image: busybox}]}}}",
		"spec: {odder: {$patch: delete}}",
	},
}

var oracleMetadataPatches = []string{"  labels: {patched: 'true'}", "  annotations:\n    patched: <text>", "  labels: {tier: null}"}

func (l *oracleLayer) mergePatch(r *oracleResource) string {
	bodies := oracleMergePatches[r.kind]
	if len(bodies) == 0 || l.oneIn(6) {
		bodies = oracleMetadataPatches
	}
	return r.header() + l.fillIn(l.oneOf(bodies...)) + "\n"
}

func (l *oracleLayer) jsonPatch(r *oracleResource) string {
	operations := []string{
		`{"op": "add", "path": "/extra", "value": {"list": [1, 2.50, "3"], "a/b": null}}`,
		`{"op": "add", "path": "/metadata/annotations/example.com~1note", "value": "json"}`,
		`{"op": "copy", "from": "/kind", "path": "/copied"}`,
		`{"op": "replace", "path": "/missing", "value": true}`,
		`{"op": "add", "path": "/from", "value": 1}, {"op": "move", "from": "/from", "path": "/to"}`,
	}
	if r.kind == "Deployment" {
		operations = append(operations,
			`{"op": "add", "path": "/spec/template/spec/containers/-", "value": {"name": "`+l.unique("added")+`", "image": "nginx"}}`,
			`{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "busybox:json"}`,
			`{"op": "add", "path": "/spec/replicas", "value": 2}, {"op": "remove", "path": "/spec/replicas"}`)
	}
	patch := "[" + l.oneOf(operations...) + "]\n"
	if l.oneIn(2) {
		return strings.ReplaceAll("- "+patch[1:len(patch)-2]+"\n", `}, {"op"`, "}\n- {\"op\"")
	}
	return patch
}

// target selects r, and perhaps others of its kind or nothing at all.
func (l *oracleLayer) target(r *oracleResource) yamlMap {
	group, version, grouped := strings.Cut(r.apiVersion, "/")
	if !grouped {
		group, version = "", group
	}
	return l.oneMapOf(
		yamlMap{"kind": r.kind},
		yamlMap{"name": r.name},
		yamlMap{"kind": r.kind, "name": r.laterName},
		yamlMap{"kind": r.kind, "name": r.name[:2] + ".*"},
		yamlMap{"group": group, "version": version, "kind": r.kind, "name": r.name, "namespace": r.namespace},
		yamlMap{"kind": r.kind, "namespace": "blue|prod"},
		yamlMap{"kind": r.kind, "labelSelector": l.oneOf("app=web", "tier in (front, back)", "!team")},
		yamlMap{"kind": r.kind, "annotationSelector": l.oneOf("note", "owner=ops")},
	)
}

// withPatch puts a patch in an entry, as text or as a file.
func (l *oracleLayer) withPatch(entry yamlMap, patch string) yamlMap {
	if l.oneIn(2) {
		entry["path"] = l.file("patch", patch)
	} else {
		entry["patch"] = patch
	}
	return entry
}

// patchEntry is an entry of `patches`, or nil if the layer is empty.
func (l *oracleLayer) patchEntry() yamlMap {
	r := l.patchable()
	switch {
	case r == nil:
		return nil
	case l.oneIn(3):
		return l.withPatch(yamlMap{"target": l.target(r)}, l.jsonPatch(r))
	case r.hasTwin || l.oneIn(2):
		return l.withPatch(yamlMap{"target": l.target(r)}, l.mergePatch(r))
	case l.oneIn(4):
		return l.withPatch(yamlMap{}, l.mergePatch(r)+"---\n"+l.mergePatch(l.pickSole()))
	}
	return l.withPatch(yamlMap{}, l.mergePatch(r))
}

func (l *oracleLayer) patchable() *oracleResource {
	if r := l.pick("Deployment", "Widget", "Service"); r != nil && l.oneIn(2) {
		return r
	}
	return l.pick()
}

func (l *oracleLayer) drawPatches() {
	if l.oneIn(6) {
		l.deleteOne()
	}
	if r := l.pickSole(); r != nil && l.oneIn(4) {
		patch := l.mergePatch(r)
		if l.oneIn(2) {
			patch = l.file("patch", patch)
		}
		l.add("patchesStrategicMerge", patch)
	}
	for range l.below(3) {
		if entry := l.patchEntry(); entry != nil {
			l.add("patches", entry)
		}
	}
	if r := l.patchable(); r != nil && l.oneIn(4) {
		l.add("patchesJson6902", l.withPatch(yamlMap{"target": yamlMap{"kind": r.kind, "name": r.name}}, l.jsonPatch(r)))
	}
	if l.oneIn(5) {
		l.renameOne()
	}
}

// takeOut picks a resource that nothing needs, and keeps later fields from naming it.
func (l *oracleLayer) takeOut() *oracleResource {
	r := l.pickIf(func(r *oracleResource) bool { return !r.hasTwin && !r.needed && r.kind != "Deployment" })
	l.resources = slices.DeleteFunc(l.resources, func(other *oracleResource) bool { return other == r })
	return r
}

func (l *oracleLayer) deleteOne() {
	r := l.takeOut()
	if r == nil {
		return
	}
	patch := r.header() + "$patch: delete\n"
	switch l.below(3) {
	case 0:
		l.add("patchesStrategicMerge", l.file("delete", patch))
	case 1:
		l.add("patches", l.withPatch(yamlMap{}, patch))
	default:
		l.add("patches", l.withPatch(yamlMap{"target": yamlMap{"kind": r.kind, "name": r.name}}, patch))
	}
}

func (l *oracleLayer) renameOne() {
	r := l.pickIf(func(r *oracleResource) bool { return !r.hasTwin && !r.needed && r.kind != "Deployment" })
	if r == nil {
		return
	}
	r.needed = true
	renamed := *r
	renamed.name = l.unique("renamed")
	entry := yamlMap{"target": yamlMap{"kind": r.kind, "name": r.name}}
	switch {
	case l.oneIn(2):
		l.add("patches", l.withPatch(entry, "- {op: replace, path: /metadata/name, value: "+renamed.name+"}\n"))
	case r.kind == "Widget":
		renamed.kind = "Gadget"
		entry["options"] = yamlMap{"allowKindChange": true, "allowNameChange": l.oneIn(2)}
		l.add("patches", l.withPatch(entry, renamed.header()))
		l.resources = slices.DeleteFunc(l.resources, func(other *oracleResource) bool { return other == r })
	default:
		entry["options"] = yamlMap{"allowNameChange": true}
		l.add("patches", l.withPatch(entry, renamed.header()))
	}
	r.laterName = renamed.name
}
