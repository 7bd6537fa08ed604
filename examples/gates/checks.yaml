apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata:
  name: checks
  namespace: syncdag
spec:
  templates:
    - name: smoke-test
      inputs:
        parameters: [{name: target}, {name: release-revision}]
      container:
        image: busybox
        command: [sh, -c, 'echo "call $TARGET here, and exit 1 if it is broken or not at $REVISION"']
        env:
          - {name: TARGET, value: "{{inputs.parameters.target}}"}
          - {name: REVISION, value: "{{inputs.parameters.release-revision}}"}
        # Puts the last line of a failure into the AppGraph's status.
        terminationMessagePolicy: FallbackToLogsOnError
    - name: notify
      inputs:
        parameters: [{name: status}]
      container:
        image: busybox
        command: [sh, -c, 'echo "post to your chat here: the release $STATUS"']
        env: [{name: STATUS, value: "{{inputs.parameters.status}}"}]
