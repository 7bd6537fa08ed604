apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: queues
  namespace: argocd
spec:
  goTemplate: true
  generators:
    - git:
        repoURL: https://git.example.com/gitops.git
        revision: main
        directories:
          - path: queues/*
          - path: queues/retired
            exclude: true
  template:
    metadata:
      name: "{{ .path.basename }}-queue"
      labels:
        example: operator-set
      annotations:
        argocd.argoproj.io/depends-on: queue-operator
    spec:
      project: default
      source:
        repoURL: https://git.example.com/gitops.git
        targetRevision: main
        path: "{{ .path.path }}"
      destination:
        server: https://kubernetes.default.svc
        namespace: "queues"
      syncPolicy:
        syncOptions: [CreateNamespace=true]
