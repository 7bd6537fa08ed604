apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: dns
  namespace: argocd
  labels:
    example: self-managed
  annotations:
    argocd.argoproj.io/sync-wave: "0"
spec:
  project: default
  source:
    repoURL: https://git.example.com/gitops.git
    targetRevision: main
    path: workloads/dns
  destination:
    server: https://kubernetes.default.svc
    namespace: self-managed
  syncPolicy:
    syncOptions: [CreateNamespace=true]
