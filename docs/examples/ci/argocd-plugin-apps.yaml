# The plugin's discover rule claims these. A kustomize block would give them to plain kustomize.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: login, namespace: argocd}
spec:
  project: default
  source:
    repoURL: https://git.example.com/infra.git
    path: sops/prod
  destination: {name: in-cluster, namespace: shop}
  syncPolicy:
    automated: {prune: true}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: default
  source:
    repoURL: https://git.example.com/infra.git
    path: helm/prod
  destination: {name: in-cluster, namespace: shop}
  syncPolicy:
    automated: {prune: true}
