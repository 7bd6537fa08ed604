# An account that may post events to the server of Argo Workflows, which acts with the sender's rights.
# It can create any Workflow in this namespace, so guard its token as you do the right to sync.
apiVersion: v1
kind: ServiceAccount
metadata: {name: syncdag-events, namespace: syncdag}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: syncdag-events, namespace: syncdag}
rules:
  - {apiGroups: [argoproj.io], resources: [workfloweventbindings], verbs: [list]}
  - {apiGroups: [argoproj.io], resources: [workflowtemplates], verbs: [get]}
  - {apiGroups: [argoproj.io], resources: [workflows], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: syncdag-events, namespace: syncdag}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: syncdag-events}
subjects:
  - {kind: ServiceAccount, name: syncdag-events, namespace: syncdag}
