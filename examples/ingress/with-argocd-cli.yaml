# Needs no syncdag image, only a Secret "argocd-token" whose key "token" holds an Argo CD token.
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: ingress-
  namespace: syncdag
  labels:
    # Lets the controller nudge the engine when a step ends.
    app.kubernetes.io/managed-by: syncdag
spec:
  entrypoint: release
  serviceAccountName: syncdag-step
  arguments:
    parameters:
      - {name: server, value: argocd.example.com}
      - {name: options, value: --grpc-web}
  templates:
    - name: release
      dag:
        tasks:
          - name: cert-manager
            templateRef: {name: syncdag, template: cli-sync-and-wait, clusterScope: true}
            arguments:
              parameters:
                - {name: app, value: argocd/cert-manager}
                - {name: server, value: "{{workflow.parameters.server}}"}
                - {name: options, value: "{{workflow.parameters.options}}"}
          - name: ingress-controller
            depends: cert-manager.Succeeded
            templateRef: {name: syncdag, template: cli-sync-and-wait, clusterScope: true}
            arguments:
              parameters:
                - {name: app, value: argocd/ingress-controller}
                - {name: server, value: "{{workflow.parameters.server}}"}
                - {name: options, value: "{{workflow.parameters.options}}"}
