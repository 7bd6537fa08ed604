apiVersion: syncdag.io/v1alpha1
kind: AppGraph
metadata:
  name: self-managed
  namespace: argocd
spec:
  selector:
    matchLabels: {example: self-managed}
