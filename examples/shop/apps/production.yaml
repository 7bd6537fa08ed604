apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop-production
  namespace: argocd
  labels:
    example: shop
  annotations:
    argocd.argoproj.io/sync-wave: "3"
spec:
  project: shop
  source:
    repoURL: https://git.example.com/gitops.git
    targetRevision: main
    path: workloads/production
  destination:
    server: https://kubernetes.default.svc
    namespace: shop-production
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
