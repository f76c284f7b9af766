# Added to the manual's chart, to show what Helm is told about the cluster.
apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster
data:
  version: "{{ .Capabilities.KubeVersion.Major }}.{{ .Capabilities.KubeVersion.Minor }}"
  hasArgoCD: "{{ .Capabilities.APIVersions.Has "argoproj.io/v1alpha1/Application" }}"
