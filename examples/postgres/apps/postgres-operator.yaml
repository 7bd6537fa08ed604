apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: postgres-operator
  namespace: argocd
  labels:
    example: postgres
spec:
  project: default
  source:
    repoURL: https://git.example.com/gitops.git
    targetRevision: main
    path: workloads/postgres-operator
  destination:
    server: https://kubernetes.default.svc
    namespace: postgres-system
  syncPolicy:
    syncOptions: [CreateNamespace=true]
