# Optional. Lets the controller and the steps name the resource that keeps an app from being Healthy.
# Add the kinds of your own operators. Pods are readable whole, with any secret that is written into their spec.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: syncdag-diagnose
rules:
  - apiGroups: [""]
    resources: [pods, events]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [persistentvolumeclaims, services]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets, replicasets]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [get]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: syncdag-diagnose
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: syncdag-diagnose}
subjects:
  - {kind: ServiceAccount, name: syncdag-controller, namespace: syncdag}
  - {kind: ServiceAccount, name: syncdag-runner, namespace: syncdag}
  - {kind: ServiceAccount, name: syncdag-step, namespace: syncdag}
