apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: dispatcher
  namespace: argocd
  labels:
    example: operator-set
  annotations:
    argocd.argoproj.io/depends-on: applicationset:queues
spec:
  project: default
  source:
    repoURL: https://git.example.com/gitops.git
    targetRevision: main
    path: workloads/dispatcher
  destination:
    server: https://kubernetes.default.svc
    namespace: queues
  syncPolicy:
    syncOptions: [CreateNamespace=true]
