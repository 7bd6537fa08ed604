# The image that you built and pushed with `make image`. None is published.
image: syncdag:dev
# Namespaces of the Applications and AppGraphs. Argo CD's own comes first.
appNamespaces: [argocd]
# Lets an AppGraph sync apps outside its own namespace.
allowCrossNamespace: false
# Limits what AppGraphs outside Argo CD's namespace may name to the globs below.
# Unset, it is on in a new installation, and stays as it is in an upgrade.
restrictTenants: null
tenantServiceAccounts: []
tenantImages: []
tenantTemplates: []
# Installs only the template library and its RBAC.
libraryOnly: false
# Lets syncdag read workloads, pods and events everywhere, to name what makes an app unhealthy.
diagnose: false
