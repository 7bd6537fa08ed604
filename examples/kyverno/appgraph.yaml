apiVersion: syncdag.io/v1alpha1
kind: AppGraph
metadata:
  name: kyverno
  namespace: argocd
spec:
  selector:
    matchLabels: {example: kyverno}
