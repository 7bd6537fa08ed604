apiVersion: syncdag.io/v1alpha1
kind: AppGraph
metadata:
  name: postgres
  namespace: argocd
spec:
  selector:
    matchLabels: {example: postgres}
