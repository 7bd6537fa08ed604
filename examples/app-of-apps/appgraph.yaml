apiVersion: syncdag.io/v1alpha1
kind: AppGraph
metadata:
  name: app-of-apps
  namespace: argocd
spec:
  selector:
    matchLabels: {example: app-of-apps}
