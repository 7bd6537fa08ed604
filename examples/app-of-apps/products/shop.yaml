apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
  namespace: argocd
  labels:
    example: app-of-apps
spec:
  project: default
  source:
    repoURL: https://git.example.com/gitops.git
    targetRevision: main
    path: workloads/shop
  destination:
    server: https://kubernetes.default.svc
    namespace: nested
  syncPolicy:
    syncOptions: [CreateNamespace=true]
