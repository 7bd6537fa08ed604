# With no plan, each step takes the newest commit. See docs/workflows.md.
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
  templates:
    - name: release
      dag:
        tasks:
          - name: cert-manager
            templateRef: {name: syncdag, template: sync-and-wait, clusterScope: true}
            arguments:
              parameters:
                - {name: app, value: argocd/cert-manager}
          - name: ingress-controller
            depends: cert-manager.Succeeded
            templateRef: {name: syncdag, template: sync-and-wait, clusterScope: true}
            arguments:
              parameters:
                - {name: app, value: argocd/ingress-controller}
                - {name: depends-on, value: argocd/cert-manager}
