apiVersion: syncdag.io/v1alpha1
kind: AppGraph
metadata:
  name: fleet
  namespace: argocd
spec:
  selector:
    matchLabels: {example: fleet}
  dependencies:
    - apps: {applicationSet: caches}
      dependsOn: {applicationSet: cache-operators}
      sameCluster: true
