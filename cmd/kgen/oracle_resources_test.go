package main

import "strings"

// oracleKinds has the kinds that trees hold, each with the text that follows its name. In the text,
// <Kind> is the name of some resource of that kind and <Kind.namespace> is its namespace.
var oracleKinds = []struct {
	apiVersion, kind string
	cluster          bool
	keepsName        bool // prefixes and suffixes pass it by
	body             string
}{
	{apiVersion: "v1", kind: "ConfigMap", body: `
  labels: {tier: back}
data:
  url: https://PLACEHOLDER:8080/path
  text: <text>
  other: <text>
`},
	{apiVersion: "v1", kind: "Secret", body: `
type: Opaque
data: {token: c2VjcmV0}
stringData:
  url: db://PLACEHOLDER:5432/main
  text: <text>
`},
	{apiVersion: "v1", kind: "ServiceAccount", body: `
imagePullSecrets:
- name: <Secret>
`},
	{apiVersion: "v1", kind: "PersistentVolume", cluster: true, body: `
spec: {capacity: {storage: 1Gi}}
`},
	{apiVersion: "v1", kind: "PersistentVolumeClaim", body: `
spec: {volumeName: <PersistentVolume>}
`},
	{apiVersion: "v1", kind: "Service", body: `
  annotations:
    note: <text>
spec:
  selector: {app: web}
  ports:
  - {name: dns, port: 53, protocol: UDP}
  - {name: http, port: 80}
`},
	{apiVersion: "apps/v1", kind: "Deployment", body: `
  labels: &labels
    app: web
    tier: front
  finalizers: [example.com/a]
spec:
  replicas: 1 # a comment
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels:
        <<: *labels
        track: stable
    spec:
      serviceAccountName: <ServiceAccount>
      initContainers:
      - {name: wait, image: 'busybox@sha256:0123abcd'}
      containers:
      - name: app
        image: registry.example:5000/app:1.0
        args: [--host=$(VAR1), $$(VAR1), $(VAR2), $(UNSET), PLACEHOLDER]
        ports: [{containerPort: 80}]
        env:
        - name: TEXT
          value: plain
        - name: TOKEN
          valueFrom: {secretKeyRef: {name: <Secret>, key: token}}
        envFrom:
        - configMapRef: {name: <ConfigMap>}
      - name: proxy
        image: nginx
      volumes:
      - {name: config, configMap: {name: <ConfigMap>}}
      - {name: data, persistentVolumeClaim: {claimName: <PersistentVolumeClaim>}}
      - {name: scratch, emptyDir: {}}
`},
	{apiVersion: "apps/v1", kind: "StatefulSet", body: `
  creationTimestamp: null
spec:
  serviceName: <Service>
  template:
    spec:
      containers:
      - {name: app, image: 'nginx:1.25', command: [run, $(VAR1)]}
      volumes:
      - name: all
        projected: {sources: [{secret: {name: <Secret>}}, {configMap: {name: <ConfigMap>}}]}
  volumeClaimTemplates:
  - metadata: {name: data}
`},
	{apiVersion: "batch/v1", kind: "CronJob", body: `
  annotations: {}
spec:
  schedule: '*/5 * * * *'
  jobTemplate:
    spec:
      template:
        spec:
          containers:
          - {name: app, image: busybox, envFrom: [{secretRef: {name: <Secret>}}]}
`},
	{apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler", body: `
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: <Deployment>}
`},
	{apiVersion: "networking.k8s.io/v1", kind: "Ingress", body: `
spec:
  tls: [{secretName: <Secret>, hosts: [$(VAR2)]}]
  defaultBackend: {service: {name: <Service>}}
`},
	{apiVersion: "rbac.authorization.k8s.io/v1", kind: "Role", body: `
rules:
- {apiGroups: [""], resources: [configmaps], resourceNames: [<ConfigMap>, other], verbs: [get]}
`},
	{apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", cluster: true, body: `
rules:
- {apiGroups: [""], resources: [secrets], resourceNames: [<Secret>], verbs: ['*']}
`},
	{apiVersion: "rbac.authorization.k8s.io/v1", kind: "RoleBinding", body: `
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: <Role>}
subjects:
- {kind: ServiceAccount, name: <ServiceAccount>, namespace: <ServiceAccount.namespace>}
- {kind: ServiceAccount, name: default}
- {kind: User, name: <ServiceAccount>}
`},
	{apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRoleBinding", cluster: true, body: `
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: <ClusterRole>}
subjects:
- {kind: ServiceAccount, name: <ServiceAccount>, namespace: <ServiceAccount.namespace>}
- {kind: ServiceAccount, name: default, namespace: elsewhere}
`},
	{apiVersion: "admissionregistration.k8s.io/v1", kind: "ValidatingWebhookConfiguration", cluster: true, body: `
webhooks:
- name: check.example.com
  clientConfig: {service: {name: <Service>, namespace: <Service.namespace>}}
`},
	{apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", cluster: true, keepsName: true, body: `
spec:
  group: example.com
  conversion: {webhook: {clientConfig: {service: {name: <Service>, namespace: <Service.namespace>}}}}
`},
	{apiVersion: "example.com/v1", kind: "Widget", body: `
spec:
  size: 1
  image: nginx:1.25
  greeting: $(VAR1)
  secretRef: {name: <Secret>}
  settings: <ConfigMap>
  selector: {app: web}
  parts:
  - {name: a, weight: 1}
  - {name: b, weight: 2}
  odd: <scalar>
  odder:
    inside: <scalar>
  text: <text>
  embedded:
    apiVersion: v1
    kind: Pod
    spec: {containers: [{name: app, image: nginx}]}
`},
}

// Values for a field that is indented by at most four spaces.
var (
	oracleTexts = []string{
		`plain`, `""`, `"yes"`, `'on'`, `"1.0"`, `"0755"`, `"null"`, `"2020-01-01"`, `"a\tb"`, `" padded "`, `"# no comment"`,
		`"naïve ☃ \U0001F600"`, `"<a href='x'>&</a>"`, `"a: b"`, `"trailing \nspace"`, `"\u2028"`, `'{"json": [1, 2]}'`, `"12:30"`,
		strings.Repeat("long words ", 12) + "end",
		"|\n      two\n      lines", "|-\n      no\n\n      end", "|+\n      kept\n", ">\n      folded\n      text\n\n      more",
		"|\n      tab\there\n        indented",
	}
	oracleScalars = []string{
		"yes", "No", "true", "~", "null", "", "0755", "0o17", "0x1F", "1_000", "1.0", "1.50", "1e3", "-0", "+1", ".5", "12:30",
		"9007199254740993", "123456789012345678901234567890", "1e-7", "2020-01-01", "2020-01-01T10:00:00+01:00",
		"!!str 5", "!!binary aGk=", "[]", "{}", "[[], {}, '']", "{a10: 1, a9: 2, B: 3, '1': 4}",
	}
)

// addResources adds a Deployment and some other resources, in one of the forms that a file can have.
func (l *oracleLayer) addResources() {
	namespace := l.oneOf("", "", "blue", "green", "default")
	var documents []string
	if !l.spansNamespaces && l.oneIn(8) {
		documents = l.namespaceTwins()
	}
	for _, kind := range oracleKinds {
		if kind.kind != "Deployment" && (l.shared && kind.keepsName || !l.oneIn(l.rarity(kind.kind))) {
			continue
		}
		own := namespace
		if kind.cluster {
			own = ""
		} else if l.oneIn(8) {
			own = "other"
		}
		body := l.fillIn(kind.body[1:])
		r := l.gather(kind.apiVersion, kind.kind, l.unique(strings.ToLower(kind.kind)), own)
		documents = append(documents, r.header()+body)
	}
	if l.oneIn(6) {
		local := l.gather("v1", "ConfigMap", l.unique("local"), namespace)
		documents = append(documents, local.header()+
			"  annotations: {config.kubernetes.io/local-config: '"+l.oneOf("true", "true", "false")+"'}\ndata: {url: 'a://b:1/c'}\n")
	}
	// A second Namespace would get the same name from a layer's `namespace`.
	if !l.shared && !l.hasNamespace && l.oneIn(6) {
		l.hasNamespace = true
		documents = append(documents, "apiVersion: v1\nkind: Namespace\nmetadata: {name: blue}\n")
	}
	split := l.below(len(documents))
	for _, part := range [][]string{documents[split:], documents[:split]} {
		if len(part) > 0 {
			l.add("resources", l.file("resources", l.joinDocuments(part)))
		}
	}
}

// rarity favours the kinds that others refer to, and that most fields act on.
func (l *oracleLayer) rarity(kind string) int {
	switch kind {
	case "ConfigMap", "Secret", "ServiceAccount", "Service", "Widget":
		return 2
	}
	return 5
}

// namespaceTwins gives two resources that differ only in namespace.
func (l *oracleLayer) namespaceTwins() []string {
	l.spansNamespaces = true
	name, kind := l.unique("twin"), l.oneOf("ServiceAccount", "Secret")
	var documents []string
	for _, namespace := range []string{"blue", "green"} {
		r := l.gather("v1", kind, name, namespace)
		r.hasTwin = true
		documents = append(documents, r.header())
	}
	return documents
}

func (l *oracleLayer) joinDocuments(documents []string) string {
	if !l.oneIn(5) {
		return l.oneOf("", "---\n", "# a comment\n") + strings.Join(documents, l.oneOf("---\n", "---\n# empty\n---\n"))
	}
	list := "apiVersion: v1\nkind: List\nitems:\n"
	for _, document := range documents {
		list += "- " + strings.ReplaceAll(strings.TrimSuffix(document, "\n"), "\n", "\n  ") + "\n"
	}
	return list
}

// fillIn replaces the marks in a text of oracleKinds.
func (l *oracleLayer) fillIn(text string) string {
	for strings.Contains(text, "<text>") {
		text = strings.Replace(text, "<text>", l.oneOf(oracleTexts...), 1)
	}
	for strings.Contains(text, "<scalar>") {
		text = strings.Replace(text, "<scalar>", l.oneOf(oracleScalars...), 1)
	}
	for _, kind := range oracleKinds {
		if !strings.Contains(text, "<"+kind.kind) {
			continue
		}
		name, namespace := "outside", "default"
		if r := l.pickIf(func(r *oracleResource) bool { return r.kind == kind.kind && (!r.hasTwin || l.spansNamespaces) }); r != nil {
			name = r.name
			if r.namespace != "" {
				namespace = r.namespace
			}
		}
		text = strings.NewReplacer("<"+kind.kind+">", name, "<"+kind.kind+".namespace>", namespace).Replace(text)
	}
	return text
}
