# The image that you built and pushed with `make image`. None is published.
image: syncdag:dev
# Namespaces of the Applications and AppGraphs. Argo CD's own comes first.
appNamespaces: [argocd]
# Lets an AppGraph sync apps outside its own namespace.
allowCrossNamespace: false
# Installs only the template library and its RBAC.
libraryOnly: false
