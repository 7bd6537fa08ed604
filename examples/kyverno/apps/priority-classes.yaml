apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: priority-classes
  namespace: argocd
  labels:
    example: kyverno
  annotations:
    argocd.argoproj.io/sync-wave: "-25"
spec:
  project: default
  source:
    repoURL: https://git.example.com/gitops.git
    targetRevision: main
    path: workloads/priority-classes
  destination:
    server: https://kubernetes.default.svc
    namespace: kube-system
