apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: gateway
  namespace: argocd
  labels:
    example: app-of-apps
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  project: default
  source:
    repoURL: https://git.example.com/gitops.git
    targetRevision: main
    path: workloads/gateway
    kustomize:
      commonAnnotations:
        example.com/spec-release: "1"
  destination:
    server: https://kubernetes.default.svc
    namespace: nested
  syncPolicy:
    syncOptions: [CreateNamespace=true]
