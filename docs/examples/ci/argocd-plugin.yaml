apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: kgen
spec:
  # Without this, a plugin program inside the repository loses its execute bit.
  preserveFileMode: true
  discover:
    find:
      glob: '{kustomization.yaml,kustomization.yml,Kustomization}'
  generate:
    # The shell only tells Helm about the cluster. Keep each variable in quotes, so that it stays one value.
    # The timeout stays below the repo server's 60 seconds, so that the error names the plugin.
    command: [sh, -c]
    args:
    - |
      export KGEN_HELM_KUBE_VERSION="$KUBE_VERSION" KGEN_HELM_API_VERSIONS="$KUBE_API_VERSIONS"
      exec kgen build --enable-exec --enable-helm --timeout 45s .
