apiVersion: v1
kind: ServiceAccount
metadata:
  name: syncdag-step
  namespace: syncdag
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: syncdag-step
  namespace: syncdag
rules:
  # The plan.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create, get, update]
  # Argo's executor reports a pod's result.
  - apiGroups: [argoproj.io]
    resources: [workflowtaskresults]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: syncdag-step
  namespace: syncdag
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: syncdag-step}
subjects:
  - {kind: ServiceAccount, name: syncdag-step, namespace: syncdag}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: syncdag-step-apps
  namespace: argocd
rules:
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [get, watch, patch]
  # Sync windows.
  - apiGroups: [argoproj.io]
    resources: [appprojects]
    verbs: [get]
  # The global projects, which have windows too.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [argocd-cm]
    verbs: [get]
  # Which apps are behind the gates of an AppGraph.
  - apiGroups: [syncdag.io]
    resources: [appgraphs]
    verbs: [list]
  - apiGroups: [syncdag.io]
    resources: [statuspages]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: syncdag-step-apps
  namespace: argocd
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: syncdag-step-apps}
subjects:
  - {kind: ServiceAccount, name: syncdag-step, namespace: syncdag}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: syncdag-runner
  namespace: syncdag
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: syncdag-runner
  namespace: syncdag
rules:
  # To read its Workflow, and write each step's outcome into it.
  - apiGroups: [argoproj.io]
    resources: [workflows]
    verbs: [get, list, watch, patch]
  # The plan.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create, get, update]
  # Argo's executor reports a pod's result.
  - apiGroups: [argoproj.io]
    resources: [workflowtaskresults]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: syncdag-runner
  namespace: syncdag
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: syncdag-runner}
subjects:
  - {kind: ServiceAccount, name: syncdag-runner, namespace: syncdag}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: syncdag-runner-apps
  namespace: argocd
rules:
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [get, list, watch, patch]
  # Sync windows.
  - apiGroups: [argoproj.io]
    resources: [appprojects]
    verbs: [get]
  # The global projects, which have windows too.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [argocd-cm]
    verbs: [get]
  # Which apps are behind the gates of an AppGraph.
  - apiGroups: [syncdag.io]
    resources: [appgraphs]
    verbs: [list]
  - apiGroups: [syncdag.io]
    resources: [statuspages]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: syncdag-runner-apps
  namespace: argocd
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: syncdag-runner-apps}
subjects:
  - {kind: ServiceAccount, name: syncdag-runner, namespace: syncdag}
