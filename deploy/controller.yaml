apiVersion: v1
kind: ServiceAccount
metadata:
  name: syncdag-controller
  namespace: syncdag
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: syncdag-controller
  namespace: syncdag
rules:
  - apiGroups: [argoproj.io]
    resources: [workflows]
    verbs: [get, list, watch, create, patch, delete, deletecollection]
  # For spec.workflow.byReference.
  - apiGroups: [argoproj.io]
    resources: [workflowtemplates]
    verbs: [get, create, patch, delete]
  # The plans of generated workflows.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update]
  # To tell the engine at once that a step has ended.
  - apiGroups: [""]
    resources: [pods]
    verbs: [watch]
  # Leader election.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: syncdag-controller
  namespace: syncdag
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: syncdag-controller}
subjects:
  - {kind: ServiceAccount, name: syncdag-controller, namespace: syncdag}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: syncdag-controller-apps
  namespace: argocd
rules:
  # Projects are patched only for holds.
  - apiGroups: [argoproj.io]
    resources: [applications, appprojects]
    verbs: [get, list, watch, patch]
  - apiGroups: [argoproj.io]
    resources: [applicationsets]
    verbs: [list, watch]
  - apiGroups: [syncdag.io]
    resources: [appgraphs]
    verbs: [get, list, watch, patch]
  - apiGroups: [syncdag.io]
    resources: [appgraphs/status]
    verbs: [patch]
  - apiGroups: [syncdag.io]
    resources: [releases]
    verbs: [get, list, watch, create, update, delete]
  # It creates one for a user of Argo CD's UI, and in a dry run to see that a forged name is refused.
  - apiGroups: [syncdag.io]
    resources: [approvals]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [syncdag.io]
    resources: [earlierspecs]
    verbs: [list, watch, create, delete, deletecollection]
  - apiGroups: [syncdag.io]
    resources: [statuspages]
    verbs: [get, create, deletecollection]
  # Whether parents wait for their children's health, the global projects, and the URL for notifications.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [argocd-cm]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [configmaps, secrets]
    resourceNames: [syncdag-notifications-cm, syncdag-notifications-secret]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: syncdag-controller-apps
  namespace: argocd
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: syncdag-controller-apps}
subjects:
  - {kind: ServiceAccount, name: syncdag-controller, namespace: syncdag}
---
# Bind this to those who may approve. It allows nothing else.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: syncdag-approver
  namespace: argocd
rules:
  - apiGroups: [syncdag.io]
    resources: [appgraphs]
    verbs: [get, list]
  - apiGroups: [syncdag.io]
    resources: [statuspages]
    verbs: [get]
  - apiGroups: [syncdag.io]
    resources: [approvals]
    verbs: [get, create]
  # A review tells how earlier gates have judged the releases that it contains.
  - apiGroups: [syncdag.io]
    resources: [releases]
    verbs: [list]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: syncdag-controller
  namespace: syncdag
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: syncdag-controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: syncdag-controller
      annotations:
        # It changes with the CA and the proxy, which are read only at the start.
        syncdag.io/network: none
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      serviceAccountName: syncdag-controller
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: syncdag:dev
          imagePullPolicy: IfNotPresent
          command: [/syncdag, controller]
          args:
            - --app-namespaces=argocd
            - --workflow-namespaces=syncdag
            - --allow-cross-namespace=false
            - --leader-elect
            - --metrics-address=:8080
            - --probe-address=:8081
            - --extension-address=0
            - --restrict-tenants=true
            - --tenant-service-accounts=
            - --tenant-images=
            - --tenant-templates=
            - --tenant-notifications=
          # For notifications: HTTPS_PROXY, HTTP_PROXY and NO_PROXY. A proxy's password belongs in the Secret.
          envFrom:
            - configMapRef: {name: syncdag-proxy, optional: true}
            - secretRef: {name: syncdag-proxy, optional: true}
          env:
            - {name: NO_PROXY, value: "$(KUBERNETES_SERVICE_HOST),$(NO_PROXY)"}
            # These are trusted beside the image's own roots.
            - {name: SSL_CERT_DIR, value: /etc/syncdag/ca}
          volumeMounts:
            - {name: ca, mountPath: /etc/syncdag/ca, readOnly: true}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
      volumes:
        - name: ca
          configMap: {name: syncdag-ca, optional: true}
