apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: kyverno-policies
  namespace: argocd
  labels:
    example: kyverno
spec:
  project: default
  source:
    repoURL: https://git.example.com/gitops.git
    targetRevision: main
    path: workloads/kyverno-policies
  destination:
    server: https://kubernetes.default.svc
    namespace: kyverno
