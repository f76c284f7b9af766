package main

import (
	"maps"
	"path"
	"slices"
	"strings"
)

var oracleBuiltinTransformers = []string{
	"AnnotationsTransformer", "HashTransformer", "ImageTagTransformer", "LabelTransformer", "NamespaceTransformer",
	"PatchJson6902Transformer", "PatchStrategicMergeTransformer", "PatchTransformer", "PrefixSuffixTransformer",
	"PrefixTransformer", "ReplacementTransformer", "ReplicaCountTransformer", "SuffixTransformer", "ValueAddTransformer",
}

// oracleConfigFeatures must each be in some tree that builds, as must every field of a kustomization.
var oracleConfigFeatures = slices.Concat(oracleBuiltinTransformers, slices.Sorted(maps.Keys(oracleCorners)), []string{
	"ConfigMapGenerator", "SecretGenerator", "IAMPolicyGenerator", "HelmChartInflationGenerator",
	"inline configs", "a file of configs", "a directory of configs",
	"legacy generators", "legacy transformers", "legacy validators",
	"function generators", "function transformers", "function validators",
})

func (l *oracleLayer) drawTransformerConfigs() {
	for n := 0; n < 3 && l.oneIn(2); n++ {
		kind := l.oneOf(oracleBuiltinTransformers...)
		if config := l.transformerConfig(kind); config != nil {
			l.addBuiltin("transformers", kind, config)
		}
	}
	if l.plugins && l.oneIn(3) {
		l.addPlugin("transformers", "sed", l.oneOf("s/PLACEHOLDER/filled/", "s/nginx/httpd/", "s/stable/canary/"))
	}
	if l.plugins && l.oneIn(4) {
		l.addValidator()
	}
}

func (l *oracleLayer) addValidator() {
	if l.oneIn(2) {
		l.addConfig("validators", l.plugin("function", "validators", "true", "silent"))
		return
	}
	// A legacy validator must print the resources, and kustomize takes even a new line number for
	// a change. So the same program goes over them first, as the last transformer.
	config := l.plugin("legacy", "validators", "cat", "-")
	config["metadata"] = yamlMap{"name": l.unique("step")}
	l.add("transformers", l.file("config", mustYAML(config)))
	l.addConfig("validators", config)
}

// transformerConfig gives the fields of a builtin transformer's config, or nil if it does not suit the layer.
func (l *oracleLayer) transformerConfig(kind string) yamlMap {
	specs := func(kind, path string) yamlList { return yamlList{yamlMap{"kind": kind, "path": path, "create": true}} }
	names := yamlList{yamlMap{"kind": l.oneOf("", "ConfigMap", "Service"), "path": "metadata/name"}}
	sole, workload := l.pickSole(), l.pick("Deployment")
	switch {
	case kind == "AnnotationsTransformer":
		return yamlMap{"annotations": l.pairs(), "fieldSpecs": specs("", "metadata/annotations")}
	case kind == "LabelTransformer":
		return yamlMap{"labels": l.pairs(), "fieldSpecs": specs("Deployment", "spec/template/metadata/labels")}
	case kind == "HashTransformer":
		return yamlMap{}
	case kind == "ImageTagTransformer":
		return yamlMap{"imageTag": l.image(), "fieldSpecs": yamlList{yamlMap{"kind": "Widget", "path": "spec/image"}}}
	case kind == "NamespaceTransformer" && !l.spansNamespaces:
		config := l.someOf(yamlMap{"unsetOnly": true, "setRoleBindingSubjects": l.oneOf("allServiceAccounts", "none", "defaultOnly")})
		config["metadata"] = yamlMap{"namespace": "configured"}
		return config
	case kind == "PrefixTransformer":
		return yamlMap{"prefix": "c-", "fieldSpecs": names}
	case kind == "SuffixTransformer":
		return yamlMap{"suffix": "-z", "fieldSpecs": names}
	case kind == "PrefixSuffixTransformer":
		return yamlMap{"prefix": "d-", "suffix": "-w", "fieldSpecs": names}
	case kind == "PatchTransformer":
		return l.patchEntry()
	case kind == "PatchJson6902Transformer" && sole != nil:
		return yamlMap{"target": yamlMap{"kind": sole.kind, "name": sole.name}, "jsonOp": l.jsonPatch(sole)}
	case kind == "PatchStrategicMergeTransformer" && sole != nil:
		return l.oneMapOf(yamlMap{"patches": l.mergePatch(sole)}, yamlMap{"paths": yamlList{l.file("patch", l.mergePatch(sole))}})
	case kind == "ReplacementTransformer" && sole != nil:
		return yamlMap{"replacements": yamlList{l.replacementEntry()}}
	case kind == "ReplicaCountTransformer" && workload != nil:
		return yamlMap{"replica": yamlMap{"name": workload.name, "count": 7}, "fieldSpecs": specs("Deployment", "spec/replicas")}
	case kind == "ValueAddTransformer":
		config := l.someOf(yamlMap{"value": "added"})
		config["targets"] = yamlList{yamlMap{"selector": yamlMap{"kind": "Deployment"}, "fieldPath": "spec/home"}}
		return config
	}
	return nil
}

func (l *oracleLayer) addBuiltin(field, kind string, config yamlMap) {
	l.tree.configFeatures = append(l.tree.configFeatures, kind)
	config["apiVersion"], config["kind"] = "builtin", kind
	l.addConfig(field, config)
}

// addPlugin adds a plugin that runs a program with one argument, by either protocol.
func (l *oracleLayer) addPlugin(field, program, argument string) {
	l.addConfig(field, l.plugin(l.oneOf("legacy", "function"), field, program, argument))
}

// plugin writes what a plugin needs, and gives its config.
func (l *oracleLayer) plugin(protocol, field, program, argument string) yamlMap {
	l.tree.configFeatures = append(l.tree.configFeatures, protocol+" "+field)
	kind := strings.ToUpper(program[:1]) + program[1:]
	config := yamlMap{"apiVersion": "oracle.example/v1", "kind": kind}
	if protocol == "legacy" {
		l.tree.files[path.Join("plugins/oracle.example/v1", program, kind)] = "#!/bin/sh\nexec " + program + " \"$2\"\n"
		config["argsOneLiner"] = argument
	} else {
		exec := yamlMap{"path": program, "args": yamlList{argument}}
		if l.oneIn(2) {
			script := l.unique("function") + ".sh"
			l.tree.files[path.Join(l.dir, script)] = "#!/bin/sh\nexec " + program + " \"$ARGUMENT\"\n"
			exec = yamlMap{"path": "./" + script, "envs": yamlList{"ARGUMENT=" + argument}}
		}
		config["metadata"] = yamlMap{"annotations": yamlMap{"config.kubernetes.io/function": mustYAML(yamlMap{"exec": exec})}}
	}
	return config
}

// addConfig names a config, and adds it inline, as a file or as a directory.
func (l *oracleLayer) addConfig(field string, config yamlMap) {
	metadata, ok := config["metadata"].(yamlMap)
	if !ok {
		metadata = yamlMap{}
	}
	metadata["name"] = l.unique("step")
	config["metadata"] = metadata
	entry := mustYAML(config)
	form := l.oneOf("inline configs", "a file of configs", "a directory of configs")
	switch form {
	case "a file of configs":
		entry = l.file("config", entry)
	case "a directory of configs":
		dir := l.unique("configs")
		fields := l.someOf(yamlMap{"namePrefix": "e-", "commonAnnotations": yamlMap{"from": "directory"}})
		fields["resources"] = yamlList{"config.yaml"}
		l.tree.kustomizations[dir] = fields
		l.tree.files[dir+"/config.yaml"] = entry
		entry = "../" + dir
	}
	l.tree.configFeatures = append(l.tree.configFeatures, form)
	l.add(field, entry)
}
