apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: r5
  namespace: argocd
  labels:
    example: branches
  annotations:
    argocd.argoproj.io/depends-on: r4
spec:
  project: default
  source:
    repoURL: https://git.example.com/gitops.git
    targetRevision: main
    path: workloads/r5
  destination:
    server: https://kubernetes.default.svc
    namespace: branches
  syncPolicy:
    syncOptions: [CreateNamespace=true]
