# The image that you built and pushed with `make image` or `make release`. None is published.
image: syncdag:dev
# For the controller, and for the pods of steps and gates that run as the chart's service accounts: [{name: registry}].
imagePullSecrets: []
# Namespaces of the Applications and AppGraphs. Argo CD's own comes first.
appNamespaces: [argocd]
# Lets an AppGraph sync apps outside its own namespace.
allowCrossNamespace: false
# Limits what AppGraphs outside Argo CD's namespace may name to the globs below.
restrictTenants: true
tenantServiceAccounts: []
tenantImages: []
tenantTemplates: []
# Each is a service, or service:recipient.
tenantNotifications: []
# For notifications: certificates to trust beside the public roots, as with --set-file ca=ca.pem.
ca: ""
# For notifications: a proxy's URL, and the hosts to reach without it, separated by commas.
proxy: ""
noProxy: ""
# Leaves the user ID of the library's pods to the platform. On OpenShift that is done anyway.
platformUser: false
# Installs only the template library and its RBAC.
libraryOnly: false
# Lets syncdag read workloads, pods and events everywhere, to name what makes an app unhealthy.
diagnose: false
# Has the controller serve the view in Argo CD's UI. `syncdag extension` prints Argo CD's side.
extension: false

# The rest is for the controller. One replica leads, and the others stand by.
replicas: 1
resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 1Gi}
# Placement, as in a pod. Its label is app.kubernetes.io/name: syncdag-controller.
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
priorityClassName: ""
# Adds a Service for the metrics, and has the Prometheus Operator scrape it.
serviceMonitor:
  enabled: false
  # Those by which your Prometheus selects monitors.
  labels: {}
  # As in 30s. The default is that of your Prometheus.
  interval: ""
