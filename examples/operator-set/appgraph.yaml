apiVersion: syncdag.io/v1alpha1
kind: AppGraph
metadata:
  name: operator-set
  namespace: argocd
spec:
  selector:
    matchLabels: {example: operator-set}
