# Copy deploy/chart to "chart" in the same repository. Each folder in clusters/ is named after a cluster.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: syncdag-library
  namespace: argocd
spec:
  goTemplate: true
  generators:
    - git:
        repoURL: https://git.example.com/gitops.git
        revision: main
        directories:
          - path: clusters/*
  template:
    metadata:
      name: "syncdag-library-{{ .path.basename }}"
      labels:
        example: library-fleet
    spec:
      project: workflow-library
      source:
        repoURL: https://git.example.com/gitops.git
        targetRevision: main
        path: "chart"
        helm:
          valueFiles: ["/{{ .path.path }}/values.yaml"]
      destination:
        name: "{{ .path.basename }}"
        # Without a namespace, the project's orphan monitoring would scan the whole cluster.
        namespace: syncdag
      syncPolicy:
        syncOptions: [CreateNamespace=true]
