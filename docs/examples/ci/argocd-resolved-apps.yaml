# Each path is a committed folder that `kgen resolve` wrote.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: login, namespace: argocd}
spec:
  project: default
  source:
    repoURL: https://git.example.com/infra.git
    path: resolved/login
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
    path: resolved/shop
  destination: {name: in-cluster, namespace: shop}
  syncPolicy:
    automated: {prune: true}
