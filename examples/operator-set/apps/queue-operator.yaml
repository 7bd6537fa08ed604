apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: queue-operator
  namespace: argocd
  labels:
    example: operator-set
spec:
  project: default
  source:
    repoURL: https://git.example.com/gitops.git
    targetRevision: main
    path: workloads/queue-operator
  destination:
    server: https://kubernetes.default.svc
    namespace: queues
  syncPolicy:
    syncOptions: [CreateNamespace=true]
