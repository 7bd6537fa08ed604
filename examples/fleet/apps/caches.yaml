apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: caches
  namespace: argocd
spec:
  generators:
    - list:
        elements:
          - cluster: east
          - cluster: west
  template:
    metadata:
      name: "cache-{{cluster}}"
      labels:
        example: fleet
    spec:
      project: default
      source:
        repoURL: https://git.example.com/gitops.git
        targetRevision: main
        path: "clusters/{{cluster}}/cache"
      destination:
        name: "{{cluster}}"
        namespace: "fleet-{{cluster}}"
      syncPolicy:
        syncOptions: [CreateNamespace=true]
