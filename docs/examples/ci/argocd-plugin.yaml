apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: kgen
spec:
  # Without this, a plugin program inside the repository loses its execute bit.
  preserveFileMode: true
  discover:
    fileName: ./kustomization.yaml
  generate:
    command: [kgen]
    # The timeout stays below the repo server's 60 seconds, so that the error names the plugin.
    args: [build, --enable-exec, --timeout, 45s, .]
