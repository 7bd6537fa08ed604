apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: orders-db
  namespace: argocd
  labels:
    example: postgres
  annotations:
    argocd.argoproj.io/depends-on: postgres-operator
spec:
  project: default
  source:
    repoURL: https://git.example.com/gitops.git
    targetRevision: main
    path: workloads/orders-db
  destination:
    server: https://kubernetes.default.svc
    namespace: orders
  syncPolicy:
    syncOptions: [CreateNamespace=true]
