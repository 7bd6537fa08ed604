apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: overprovisioner
  namespace: argocd
  labels:
    example: kyverno
spec:
  project: default
  source:
    repoURL: https://git.example.com/gitops.git
    targetRevision: main
    path: workloads/overprovisioner
  destination:
    server: https://kubernetes.default.svc
    namespace: overprovisioner
  syncPolicy:
    syncOptions: [CreateNamespace=true]
