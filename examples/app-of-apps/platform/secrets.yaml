apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: secrets
  namespace: argocd
  labels:
    example: app-of-apps
  annotations:
    argocd.argoproj.io/sync-wave: "0"
spec:
  project: default
  source:
    repoURL: https://git.example.com/gitops.git
    targetRevision: main
    path: workloads/secrets
  destination:
    server: https://kubernetes.default.svc
    namespace: nested
  syncPolicy:
    syncOptions: [CreateNamespace=true]
