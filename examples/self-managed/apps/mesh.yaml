apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: mesh
  namespace: argocd
  labels:
    example: self-managed
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  project: default
  source:
    repoURL: https://git.example.com/gitops.git
    targetRevision: main
    path: workloads/mesh
  destination:
    server: https://kubernetes.default.svc
    namespace: self-managed
  syncPolicy:
    syncOptions: [CreateNamespace=true]
