package main

import (
	"maps"
	"path"
	"strings"
)

func (l *oracleLayer) drawGenerators() {
	if l.oneIn(5) {
		l.fields["generatorOptions"] = l.generatorOptions()
	}
	for n := 0; n < 2 && l.oneIn(2); n++ {
		l.add("configMapGenerator", l.generatorEntry("ConfigMap"))
	}
	if l.oneIn(3) {
		l.add("secretGenerator", l.generatorEntry("Secret"))
	}
	if l.chartsLeft > 0 {
		l.chartsLeft--
		l.addChart()
	}
	if l.oneIn(4) {
		l.addBuiltinGenerator()
	}
	if l.plugins && l.oneIn(3) {
		l.addGeneratorPlugin()
	}
	// Resources seldom come after generators, so this gives the generated ones a referrer.
	if l.oneIn(3) {
		pod := l.gather("v1", "Pod", l.unique("pod"), l.oneOf("", "", "blue"))
		l.add("resources", l.file("pod", pod.header()+l.fillIn(
			"spec: {volumes: [{name: a, configMap: {name: <ConfigMap>}}, {name: b, secret: {secretName: <Secret>}}]}\n")))
	}
}

func (l *oracleLayer) generatorOptions() yamlMap {
	return l.someOf(yamlMap{"labels": l.pairs(), "annotations": l.pairs(), "disableNameSuffixHash": true, "immutable": true})
}

// earlier picks a resource that any generator of this layer finds, whichever runs first.
func (l *oracleLayer) earlier(kind string) *oracleResource {
	return l.pickIf(func(r *oracleResource) bool { return r.kind == kind && !r.hasTwin && r.generatedIn != l.dir })
}

// generated notes a resource that a generator of this layer makes.
func (l *oracleLayer) generated(kind string) *oracleResource {
	r := l.gather("v1", kind, l.unique("generated"), l.oneOf("", "", "blue"))
	r.generatedIn = l.dir
	return r
}

// generatorEntry is an entry of configMapGenerator or secretGenerator.
func (l *oracleLayer) generatorEntry(kind string) yamlMap {
	entry := yamlMap{"literals": yamlList{"url=" + l.oneOf("a://PLACEHOLDER:1/b", `"quoted"`, "true", "two\nlines", ""), l.unique("key") + "=007"}}
	r := l.earlier(kind)
	if r != nil && l.oneIn(2) {
		entry["behavior"] = l.oneOf("merge", "merge", "replace")
	} else {
		r = l.generated(kind)
		maps.Copy(entry, l.someOf(yamlMap{"behavior": "create"}))
	}
	entry["name"] = r.name
	if r.namespace != "" {
		entry["namespace"] = r.namespace
	}
	if l.oneIn(3) {
		content := l.oneOf("a: 1\n", "tab\there \r\n", strings.Repeat("long ", 40)+"\n", "\xff\xfe\x00\n", "")
		entry["files"] = yamlList{l.oneOf("", "named=") + l.file("content", content)}
	}
	if l.oneIn(4) {
		env := l.file("env", "# a comment\nMODE=a=b\n\nEMPTY=\nQUOTED='x'\n")
		maps.Copy(entry, l.oneMapOf(yamlMap{"envs": yamlList{env}}, yamlMap{"env": env}))
	}
	if l.oneIn(3) {
		entry["options"] = l.generatorOptions()
	}
	if kind == "Secret" && l.oneIn(3) {
		entry["type"] = "example.com/custom"
	}
	return entry
}

func (l *oracleLayer) addBuiltinGenerator() {
	kind := l.oneOf("ConfigMap", "Secret", "IAMPolicy")
	if kind == "IAMPolicy" {
		l.addBuiltin("generators", "IAMPolicyGenerator", yamlMap{"cloud": "gke",
			"kubernetesService": yamlMap{"name": l.unique("account")},
			"serviceAccount":    yamlMap{"name": "robot", "projectId": "project"}})
		return
	}
	l.addBuiltin("generators", kind+"Generator", l.generatorEntry(kind))
}

func (l *oracleLayer) addGeneratorPlugin() {
	kind := l.oneOf("ConfigMap", "Secret")
	annotations := "kustomize.config.k8s.io/needs-hash: '" + l.oneOf("true", "false") + "'"
	r := l.earlier(kind)
	if r != nil && l.oneIn(3) {
		annotations += ", kustomize.config.k8s.io/behavior: replace" // a plugin's merge is kgen's own
	} else {
		r = l.generated(kind)
	}
	output := l.file("output", r.header()+"  annotations: {"+annotations+"}\ndata: {url: cGx1Z2lu}\n")
	l.addPlugin("generators", "cat", output)
}

// addChart adds a local chart, by one of the three ways to name one.
func (l *oracleLayer) addChart() {
	home, release := "charts", l.unique("release")
	values := yamlMap{"size": 2, "nested": yamlMap{"inline": "yes"}}
	switch l.below(4) {
	case 0:
		l.add("helmChartInflationGenerator", yamlMap{"chartName": "shop", "releaseName": release, "valuesLocal": values})
	case 1:
		l.addBuiltin("generators", "HelmChartInflationGenerator", yamlMap{"name": "shop", "releaseName": release, "valuesInline": values})
	default:
		home = "vendor"
		l.fields["helmGlobals"] = yamlMap{"chartHome": home}
		chart := l.someOf(yamlMap{"namespace": "charted", "valuesInline": values, "valuesMerge": l.oneOf("merge", "override"),
			"valuesFile": l.file("values", "size: 3\n"), "includeCRDs": true, "skipTests": true, "kubeVersion": "1.30.0"})
		chart["name"], chart["releaseName"] = "shop", release
		l.add("helmCharts", chart)
	}
	for name, content := range map[string]string{
		"Chart.yaml":  "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
		"values.yaml": "size: 1\nnested: {chart: 'no'}\n",
		"templates/settings.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\n" +
			"data:\n  home: {{ .Release.Namespace }}\n  values: {{ toJson .Values | quote }}\n",
	} {
		l.tree.files[path.Join(l.dir, home, "shop", name)] = content
	}
}
