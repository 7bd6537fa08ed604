apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop-staging
  namespace: argocd
  labels:
    example: shop
  annotations:
    argocd.argoproj.io/sync-wave: "2"
spec:
  project: shop
  source:
    repoURL: https://git.example.com/gitops.git
    targetRevision: main
    path: workloads/staging
  destination:
    server: https://kubernetes.default.svc
    namespace: shop-staging
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
