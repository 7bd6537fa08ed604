apiVersion: argoproj.io/v1alpha1
kind: ClusterWorkflowTemplate
metadata:
  name: syncdag
  labels:
    app.kubernetes.io/managed-by: syncdag
  annotations:
    workflows.argoproj.io/description: Sync Argo CD Applications and wait until they are healthy.
spec:
  templates:
    - name: plan
      inputs:
        parameters:
          - name: apps
            description: The apps of the run, separated by commas or white space.
          - name: plan
            description: Name of the ConfigMap to write. Pass the same name to each step.
            default: "plan-{{workflow.uid}}"
          - name: wait-only
            description: Further apps, which the run waits for and never syncs.
            default: ""
          - name: accept-out-of-sync
            description: Apps that are done even if they still differ after their sync.
            default: ""
          - name: accept-suspended
            description: Apps that are done even if their health is Suspended.
            default: ""
          - name: hard-refresh
            description: Apps whose manifests Argo CD must render anew.
            default: ""
          - name: lower-waves
            description: Apps that do not fail the run by being Degraded, if they have nothing to release and were Ready after their last sync.
            default: ""
          - name: gated
            description: Apps whose revisions the ConfigMap also holds in keys of their own, for the release-revision of their gates.
            default: ""
          - name: max-failures
            description: Start no more syncs once this many apps have failed. 0 is no limit.
            default: "0"
          - name: changed
            description: An app or a repository URL. Only it and what comes after it are synced. Needs order.
            default: ""
          - name: with-dependencies
            description: true counts an app that changed waits for as changed too, if it needs a sync. Otherwise it is only waited for.
            default: "false"
          - name: order
            description: 'Lines of "task: the tasks before it", for changed. In a large workflow, generate packs them with all dependencies.'
            default: ""
          - &ignoreGates
            name: ignore-gates
            description: true also syncs apps that are behind the gates of an AppGraph. A step that is given a plan follows that.
            default: "false"
          - &timeout
            name: timeout
            description: Deadline, such as 90s, 10m or 1d.
            default: 10m
          - &image
            name: image
            description: The syncdag image.
            default: syncdag:dev
      metadata: &podMetadata
        labels:
          app.kubernetes.io/managed-by: syncdag
      container:
        <<: &container
          image: "{{inputs.parameters.image}}"
          imagePullPolicy: IfNotPresent
          command: [/syncdag, step, --argocd-namespace=argocd, --message-file=/dev/termination-log]
          resources:
            requests: {cpu: 10m, memory: 48Mi}
            limits: {memory: 512Mi}
          securityContext: &containerSecurity
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
        args:
          - plan
          - --apps={{inputs.parameters.apps}}
          - --plan={{inputs.parameters.plan}}
          - --wait-only={{inputs.parameters.wait-only}}
          - --accept-out-of-sync={{inputs.parameters.accept-out-of-sync}}
          - --accept-suspended={{inputs.parameters.accept-suspended}}
          - --hard-refresh={{inputs.parameters.hard-refresh}}
          - --lower-waves={{inputs.parameters.lower-waves}}
          - --gated={{inputs.parameters.gated}}
          - --max-failures={{inputs.parameters.max-failures}}
          - --changed={{inputs.parameters.changed}}
          - --with-dependencies={{inputs.parameters.with-dependencies}}
          - --order={{inputs.parameters.order}}
          - --ignore-gates={{inputs.parameters.ignore-gates}}
          - --timeout={{inputs.parameters.timeout}}
          - --namespace={{workflow.namespace}}
          - --workflow={{workflow.name}}
          - --workflow-uid={{workflow.uid}}
      securityContext: &podSecurity
        runAsNonRoot: true
        runAsUser: 8737
        seccompProfile: {type: RuntimeDefault}
      # The pod has its timeout to start in and again to work in, and a minute to end its sync.
      # Argo's duration() knows no days. What is no duration counts as 0, so that the step starts and says what is wrong.
      activeDeadlineSeconds: &deadline >-
        {{=60 + int(sum(map(
        filter(split(replace(join([inputs.parameters.timeout, inputs.parameters.timeout], ' '), 'd', 'd '), ' '),
        { # matches '^[+]?([0-9.]+(ns|us|ms|s|m|h|d))+$' }),
        duration(replace(#, 'd', 'h')).Seconds() * (# endsWith 'd' ? 24 : 1))))}}
      # Exit codes 1 and 2 are the step's own verdict. Any other end but the deadline is a lost pod.
      retryStrategy: &retry
        limit: 3
        retryPolicy: Always
        expression: lastRetry.exitCode not in ["1", "2"] && lastRetry.message not contains "specified deadline"

    - name: sync-and-wait
      inputs:
        parameters:
          - &app
            name: app
            description: The Application, as namespace/name.
          - &plan
            name: plan
            description: Name of the run's plan. Without one the step plans for itself, at the newest commit.
            default: ""
          - name: depends-on
            description: Apps that must be Ready when the sync starts.
            default: ""
          - &parents
            name: parents
            description: The app that manages this one's manifest, then that app's parent, and so on.
            default: ""
          - name: resync
            description: Always syncs the app again after one of depends-on was synced; Never does not.
            default: Always
          - name: prune
            description: true or false. Empty follows the app's own automated.prune.
            default: ""
          - &settle
            name: settle
            description: How long the app must stay Ready.
            default: 0s
          - &grace
            name: grace
            description: How long the app may stay Degraded or OutOfSync before the step fails.
            default: 30s
          - *ignoreGates
          - *timeout
          - *image
      metadata: *podMetadata
      container:
        <<: *container
        args:
          - sync-and-wait
          - --restarts
          - --app={{inputs.parameters.app}}
          - --plan={{inputs.parameters.plan}}
          - --depends-on={{inputs.parameters.depends-on}}
          - --parents={{inputs.parameters.parents}}
          - --resync={{inputs.parameters.resync}}
          - --prune={{inputs.parameters.prune}}
          - --ignore-gates={{inputs.parameters.ignore-gates}}
          - --settle={{inputs.parameters.settle}}
          - --grace={{inputs.parameters.grace}}
          - --timeout={{inputs.parameters.timeout}}
          - --namespace={{workflow.namespace}}
          - --workflow-uid={{workflow.uid}}
          - --attempt={{retries}}
      securityContext: *podSecurity
      activeDeadlineSeconds: *deadline
      # Exit code 3 is a wait for a person or a hook, which goes on in a new pod.
      retryStrategy: &retryOrWait
        limit: 10000
        retryPolicy: Always
        expression: lastRetry.exitCode == "3" || asInt(retries) < 3 && lastRetry.exitCode not in ["1", "2"] && lastRetry.message not contains "specified deadline"

    - name: wait
      inputs:
        parameters: [*app, *plan, *parents, *settle, *grace, *timeout, *image]
      metadata: *podMetadata
      container:
        <<: *container
        args:
          - wait
          - --restarts
          - --app={{inputs.parameters.app}}
          - --plan={{inputs.parameters.plan}}
          - --parents={{inputs.parameters.parents}}
          - --settle={{inputs.parameters.settle}}
          - --grace={{inputs.parameters.grace}}
          - --timeout={{inputs.parameters.timeout}}
          - --namespace={{workflow.namespace}}
      securityContext: *podSecurity
      activeDeadlineSeconds: *deadline
      retryStrategy: *retryOrWait

    - name: refresh
      inputs:
        parameters:
          - *app
          - name: hard
            description: true makes Argo CD render the manifests anew.
            default: "false"
          - *timeout
          - *image
      metadata: *podMetadata
      container:
        <<: *container
        args:
          - refresh
          - --app={{inputs.parameters.app}}
          - --hard={{inputs.parameters.hard}}
          - --timeout={{inputs.parameters.timeout}}
      securityContext: *podSecurity
      activeDeadlineSeconds: *deadline
      retryStrategy: *retry

    - name: soak
      inputs:
        parameters:
          - &target
            name: target
            description: The Application that the gate belongs to, as namespace/name.
          - name: duration
            description: How long the app must stay Ready without a break. Degraded fails at once.
            default: 5m
          - name: accept-out-of-sync
            description: The target, if it is Ready although it differs after its sync.
            default: ""
          - name: accept-suspended
            description: The target, if it is Ready while its health is Suspended.
            default: ""
          - name: plan
            description: The run's plan. With it, a commit that lands meanwhile does not fail the soak.
            default: ""
          - *timeout
          - *image
      metadata: *podMetadata
      container:
        <<: *container
        args:
          - soak
          - --target={{inputs.parameters.target}}
          - --duration={{inputs.parameters.duration}}
          - --accept-out-of-sync={{inputs.parameters.accept-out-of-sync}}
          - --accept-suspended={{inputs.parameters.accept-suspended}}
          - --plan={{inputs.parameters.plan}}
          - --timeout={{inputs.parameters.timeout}}
      securityContext: *podSecurity
      activeDeadlineSeconds: &deadlineAfterDuration >-
        {{=60 + int(sum(map(
        filter(split(replace(join([inputs.parameters.timeout, inputs.parameters.timeout, inputs.parameters.duration], ' '), 'd', 'd '), ' '),
        { # matches '^[+]?([0-9.]+(ns|us|ms|s|m|h|d))+$' }),
        duration(replace(#, 'd', 'h')).Seconds() * (# endsWith 'd' ? 24 : 1))))}}
      retryStrategy: *retry

    - name: prometheus
      inputs:
        parameters:
          - name: query
            description: PromQL that gives numbers. In a label matcher it can use $app, $cluster, $release, $revision and $short_revision.
          - name: min
            description: The lowest value that passes. Set this, max or both.
            default: ""
          - name: max
            description: The highest value that passes.
            default: ""
          - name: duration
            description: How long every series must stay within bounds. A value outside them fails at once.
            default: 5m
          - name: interval
            description: The time between two queries.
            default: 30s
          - name: url
            description: The address of a server that needs no credentials. Set this or secret.
            default: ""
          - name: secret
            description: Secret in the workflow's namespace with the key url, and any of token, username, password, org-id, ca.crt, tls.crt and tls.key.
            default: ""
          - name: timeout
            description: How much longer than duration it may take, waiting for first data or for the server.
            default: 10m
          - &optionalTarget
            name: target
            description: The Application or the ring that the gate belongs to, if any.
            default: ""
          - name: release-number
            description: The value of $release.
            default: ""
          - name: release-revision
            description: The values of $revision, separated by spaces.
            default: ""
          - &releaseCluster
            name: release-cluster
            description: The clusters that the release goes to, one on each line.
            default: ""
          - *image
      metadata: *podMetadata
      # Not variables, as Kubernetes would put one into any argument that has $(NAME).
      volumes:
        - name: prometheus-secret
          secret:
            secretName: "{{=inputs.parameters.secret == '' ? 'syncdag-no-secret' : inputs.parameters.secret}}"
            optional: true
      container:
        <<: *container
        volumeMounts:
          - {name: prometheus-secret, mountPath: /prometheus-secret, readOnly: true}
        args:
          - prometheus
          - --query={{inputs.parameters.query}}
          - --min={{inputs.parameters.min}}
          - --max={{inputs.parameters.max}}
          - --duration={{inputs.parameters.duration}}
          - --interval={{inputs.parameters.interval}}
          - --url={{inputs.parameters.url}}
          - --secret={{inputs.parameters.secret}}
          - --secret-dir=/prometheus-secret
          - --timeout={{inputs.parameters.timeout}}
          - --target={{inputs.parameters.target}}
          - --release-number={{inputs.parameters.release-number}}
          - --release-revision={{inputs.parameters.release-revision}}
          - --release-cluster={{inputs.parameters.release-cluster}}
      securityContext: *podSecurity
      activeDeadlineSeconds: *deadlineAfterDuration
      retryStrategy: *retry

    - name: resource
      inputs:
        parameters:
          - name: api-version
            description: The object's apiVersion, as in its manifest.
          - name: kind
            description: The object's kind. Its CRD need not exist yet.
          - name: name
            description: The object's name. The workflow's account needs the right to get it.
          - name: namespace
            description: The object's namespace. Leave it out for a kind that has none.
            default: ""
          - name: condition
            description: One of status.conditions, as Ready or Degraded=False. Without it the object need only exist.
            default: ""
          - name: cluster
            description: in-cluster says that the object is in the workflow's cluster, although the release goes to another.
            default: ""
          - *timeout
          - *optionalTarget
          - *releaseCluster
          - *image
      metadata: *podMetadata
      container:
        <<: *container
        args:
          - resource
          - --api-version={{inputs.parameters.api-version}}
          - --kind={{inputs.parameters.kind}}
          - --name={{inputs.parameters.name}}
          - --namespace={{inputs.parameters.namespace}}
          - --condition={{inputs.parameters.condition}}
          - --cluster={{inputs.parameters.cluster}}
          - --timeout={{inputs.parameters.timeout}}
          - --target={{inputs.parameters.target}}
          - --release-cluster={{inputs.parameters.release-cluster}}
      securityContext: *podSecurity
      activeDeadlineSeconds: *deadline
      retryStrategy: *retry

    - name: approve
      inputs:
        parameters: [*target]
      suspend: {}

    - name: runner
      inputs:
        parameters:
          - name: service-account
            description: The runner's account, which may write to Workflows. Gates keep the workflow's.
            default: syncdag-runner
          - *image
      metadata: *podMetadata
      serviceAccountName: "{{inputs.parameters.service-account}}"
      container:
        <<: *container
        args:
          - runner
          - --namespace={{workflow.namespace}}
          - --workflow={{workflow.name}}
      securityContext: *podSecurity
      # It has no deadline, as a release may wait for a person. Each step has its own.
      retryStrategy:
        <<: *retry
        limit: 100

    - name: cli-sync-and-wait
      inputs:
        parameters:
          - *app
          - name: server
            description: host:port of the Argo CD API server.
          - name: token-secret
            description: Secret in the workflow's namespace whose key "token" holds an Argo CD token.
            default: argocd-token
          - name: options
            description: Options of the argocd CLI, such as --grpc-web or --plaintext.
            default: ""
          - name: timeout-seconds
            description: Deadline of the sync, and again of the wait.
            default: "600"
          - name: image
            description: The official Argo CD image, best of the server's version.
            default: quay.io/argoproj/argocd:v2.14.21
      metadata: *podMetadata
      container:
        image: "{{inputs.parameters.image}}"
        command: [sh, -ec]
        # Parameters reach the shell only as variables, so they stay text.
        args:
          - |
            argocd app wait --operation --timeout "$SECONDS_ALLOWED" -- "$APP" >/dev/null
            argocd app sync --timeout "$SECONDS_ALLOWED" -- "$APP"
            argocd app get --refresh -- "$APP" >/dev/null
            argocd app wait --sync --health --operation --timeout "$SECONDS_ALLOWED" -- "$APP"
        env:
          - {name: APP, value: "{{inputs.parameters.app}}"}
          - {name: SECONDS_ALLOWED, value: "{{inputs.parameters.timeout-seconds}}"}
          - {name: ARGOCD_SERVER, value: "{{inputs.parameters.server}}"}
          - {name: ARGOCD_OPTS, value: "{{inputs.parameters.options}}"}
          - name: ARGOCD_AUTH_TOKEN
            valueFrom:
              secretKeyRef: {name: "{{inputs.parameters.token-secret}}", key: token}
        terminationMessagePolicy: FallbackToLogsOnError
        resources:
          requests: {cpu: 10m, memory: 96Mi}
          limits: {memory: 512Mi}
        securityContext: *containerSecurity
      securityContext:
        <<: *podSecurity
        runAsUser: 999
      activeDeadlineSeconds: "{{=4 * int(inputs.parameters['timeout-seconds']) + 60}}"
      retryStrategy:
        limit: 3
        retryPolicy: OnError
