apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: network
  namespace: argocd
spec:
  generators:
    - clusters:
        selector:
          matchExpressions: [{key: ring, operator: Exists}]
  # A slip in the generator then deletes no workload.
  syncPolicy:
    preserveResourcesOnDeletion: true
  template:
    metadata:
      name: "network-{{name}}"
      labels:
        ring: "{{metadata.labels.ring}}"
      annotations:
        argocd.argoproj.io/sync-wave: "0"
    spec:
      project: default
      source:
        repoURL: https://git.example.com/gitops.git
        targetRevision: main
        path: addons/network
        kustomize:
          nameSuffix: "-{{name}}"
      destination:
        name: "{{name}}"
        namespace: "{{name}}"
      syncPolicy:
        automated: {prune: true, selfHeal: true}
