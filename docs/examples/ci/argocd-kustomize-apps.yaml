# Each Application chooses kgen by the name that argocd-cm gives it.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: login, namespace: argocd}
spec:
  project: default
  source:
    repoURL: https://git.example.com/infra.git
    path: sops/prod
    kustomize: {version: kgen}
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
    kustomize: {version: kgen}
  destination: {name: in-cluster, namespace: shop}
  syncPolicy:
    automated: {prune: true}
