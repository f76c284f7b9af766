targets: [clusters/*]
follow:
  argocd: [https://git.example.com/infra.git] # this repository, as a repoURL
  flux: [flux-system] # and as a sourceRef's name
