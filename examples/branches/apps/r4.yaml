apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: r4
  namespace: argocd
  labels:
    example: branches
  annotations:
    argocd.argoproj.io/depends-on: r1
spec:
  project: default
  source:
    repoURL: https://git.example.com/gitops.git
    targetRevision: main
    path: workloads/r4
  destination:
    server: https://kubernetes.default.svc
    namespace: branches
  syncPolicy:
    syncOptions: [CreateNamespace=true]
