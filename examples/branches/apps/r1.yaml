apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: r1
  namespace: argocd
  labels:
    example: branches
spec:
  project: default
  source:
    repoURL: https://git.example.com/gitops.git
    targetRevision: main
    path: workloads/r1
  destination:
    server: https://kubernetes.default.svc
    namespace: branches
  syncPolicy:
    syncOptions: [CreateNamespace=true]
