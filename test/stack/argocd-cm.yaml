# The settings that Argo CD's Helm chart (10.1.1) has by default, as most installations do.
# Left out are its URL, and its rules for other projects' kinds, which the stack does not have.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
  labels: {app.kubernetes.io/part-of: argocd}
data:
  application.instanceLabelKey: argocd.argoproj.io/instance
  application.sync.impersonation.enabled: "false"
  admin.enabled: "true"
  exec.enabled: "false"
  statusbadge.enabled: "false"
  timeout.reconciliation: 120s
  timeout.reconciliation.jitter: 60s
  timeout.hard.reconciliation: 0s

  # A change to only these fields does not make Argo CD look at the app again, unless health changes with it.
  resource.customizations.ignoreResourceUpdates.all: "jsonPointers: [/status]"
  resource.customizations.ignoreResourceUpdates.argoproj.io_Application: |
    jqPathExpressions:
      - .operation
      - .metadata.annotations."argocd.argoproj.io/hydrate"
      - .metadata.annotations."argocd.argoproj.io/refresh"
      - .metadata.annotations."notified.notifications.argoproj.io"
  resource.customizations.ignoreResourceUpdates.apps_ReplicaSet: |
    jqPathExpressions:
      - .metadata.annotations."deployment.kubernetes.io/desired-replicas"
      - .metadata.annotations."deployment.kubernetes.io/max-replicas"
      - .metadata.annotations."rollout.argoproj.io/desired-replicas"
  resource.customizations.ignoreResourceUpdates.autoscaling_HorizontalPodAutoscaler: |
    jqPathExpressions:
      - .metadata.annotations."autoscaling.alpha.kubernetes.io/behavior"
      - .metadata.annotations."autoscaling.alpha.kubernetes.io/conditions"
      - .metadata.annotations."autoscaling.alpha.kubernetes.io/current-metrics"
      - .metadata.annotations."autoscaling.alpha.kubernetes.io/metrics"
  resource.customizations.ignoreResourceUpdates.ConfigMap: |
    jqPathExpressions:
      - .metadata.annotations."cluster-autoscaler.kubernetes.io/last-updated"
      - .metadata.annotations."control-plane.alpha.kubernetes.io/leader"
  resource.customizations.ignoreResourceUpdates.Endpoints: "jsonPointers: [/metadata, /subsets]"
  resource.customizations.ignoreResourceUpdates.discovery.k8s.io_EndpointSlice: "jsonPointers: [/metadata, /endpoints, /ports]"

  # Argo CD does not watch these at all.
  resource.exclusions: |
    - {apiGroups: ["", discovery.k8s.io], kinds: [Endpoints, EndpointSlice]}
    - {apiGroups: [coordination.k8s.io], kinds: [Lease]}
    - {apiGroups: [certificates.k8s.io], kinds: [CertificateSigningRequest]}
    - apiGroups: [authentication.k8s.io, authorization.k8s.io]
      kinds: [TokenReview, SelfSubjectReview, SubjectAccessReview, LocalSubjectAccessReview, SelfSubjectAccessReview, SelfSubjectRulesReview]
