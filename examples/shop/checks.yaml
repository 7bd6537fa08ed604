apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: shop-checks
  namespace: syncdag
spec:
  templates:
    - name: smoke-test
      inputs:
        parameters: [{name: target}]
      container:
        image: registry.example.com/smoke-test:1
        command: [sh, -c, 'echo "call $TARGET here, and exit 1 if it is broken"']
        env: [{name: TARGET, value: "{{inputs.parameters.target}}"}]
