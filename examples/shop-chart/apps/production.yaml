# Copy this example over examples/shop, as `make demo` does: production is then a chart, with its values in git.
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
  sources:
    - repoURL: https://git.example.com/gitops.git
      targetRevision: main
      path: charts/shop
      helm:
        valueFiles: [$values/values/production.yaml]
    - repoURL: https://git.example.com/gitops.git
      targetRevision: main
      ref: values
  destination:
    server: https://kubernetes.default.svc
    namespace: shop-production
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
