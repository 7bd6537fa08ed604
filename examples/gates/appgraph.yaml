apiVersion: syncdag.io/v1alpha1
kind: AppGraph
metadata:
  name: gates
  namespace: argocd
spec:
  selector:
    matchLabels: {example: gates}
  overrides:
    - apps: {names: [staging]}
      after:
        - {template: soak, parameters: {duration: 2s}}
        - {workflowTemplate: checks, template: smoke-test}
    - apps: {names: [production]}
      before:
        - {template: approve}
  workflow:
    onExit: {workflowTemplate: checks, template: notify}
