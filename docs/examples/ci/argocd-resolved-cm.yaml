# kubectl patch -n argocd configmap argocd-cm --patch-file argocd-resolved-cm.yaml
data:
  kustomize.buildOptions: --enable-alpha-plugins --enable-exec --enable-helm
