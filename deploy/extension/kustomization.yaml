# Add this to your overlay's components, to have the controller serve the view in Argo CD's UI.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - extension.yaml
patches:
  - target: {kind: Deployment, name: syncdag-controller}
    patch: |-
      - {op: test, path: /spec/template/spec/containers/0/args/6, value: "--extension-address=0"}
      - {op: replace, path: /spec/template/spec/containers/0/args/6, value: "--extension-address=:8082"}
