# The controller fills in the keys view and act. Argo CD's proxy sends them, and so proves that a request is its own.
apiVersion: v1
kind: Secret
metadata:
  name: syncdag-extension
  namespace: argocd
  labels: {app.kubernetes.io/part-of: argocd}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: syncdag-extension-secret
  namespace: argocd
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [syncdag-extension]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: syncdag-extension-secret
  namespace: argocd
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: syncdag-extension-secret}
subjects:
  - {kind: ServiceAccount, name: syncdag-controller, namespace: syncdag}
---
apiVersion: v1
kind: Service
metadata:
  name: syncdag-extension
  namespace: syncdag
spec:
  selector: {app.kubernetes.io/name: syncdag-controller}
  ports:
    - {name: http, port: 8082}
