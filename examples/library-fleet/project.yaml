apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: workflow-library
  namespace: argocd
spec:
  sourceRepos: ["*"]
  destinations: [{name: "*", server: "*", namespace: "*"}]
  clusterResourceWhitelist:
    - {group: argoproj.io, kind: ClusterWorkflowTemplate}
    - {group: "", kind: Namespace}
  orphanedResources: {warn: true}
