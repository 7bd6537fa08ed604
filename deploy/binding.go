package deploy

import (
	"strconv"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// HoldBinding names the binding of the hold's admission policy for the Argo CD in a namespace.
// Bindings are cluster-wide, so with one name a second installation would take the first one's.
func HoldBinding(namespace string) string {
	if namespace == v1alpha1.DefaultArgoCDNamespace {
		return "syncdag-hold"
	}
	return "syncdag-hold-" + namespace
}

func policyYAML(namespace string) string {
	return strings.NewReplacer(
		"namespace: argocd", "namespace: "+strconv.Quote(namespace),
		"{name: syncdag-hold}", "{name: "+HoldBinding(namespace)+"}",
	).Replace(policy)
}
