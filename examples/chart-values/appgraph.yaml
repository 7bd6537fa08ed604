apiVersion: syncdag.io/v1alpha1
kind: AppGraph
metadata:
  name: chart-values
  namespace: argocd
spec:
  selector:
    matchLabels: {example: chart-values}
