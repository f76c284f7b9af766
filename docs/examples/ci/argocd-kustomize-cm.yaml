# kubectl patch -n argocd configmap argocd-cm --patch-file argocd-kustomize-cm.yaml
data:
  # A program on the repo server's PATH, or its full path.
  kustomize.path.kgen: kgen
  # Argo CD 3.4.3 ignores kustomize.buildOptions.kgen, so the flags go where plain kustomize gets them too.
  kustomize.buildOptions: --enable-exec --enable-helm
