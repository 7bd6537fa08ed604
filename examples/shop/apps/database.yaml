apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop-database
  namespace: argocd
  labels:
    example: shop
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  project: shop
  source:
    repoURL: https://git.example.com/gitops.git
    targetRevision: main
    path: workloads/database
  destination:
    server: https://kubernetes.default.svc
    namespace: shop-database
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
