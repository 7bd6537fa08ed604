package deploy

import (
	"strconv"
	"strings"
)

func extensionAddress(options Options) string {
	if options.Extension {
		return ":8082"
	}
	return "0"
}

// extensionYAML is not repeated for each namespace of apps, as only Argo CD's own has the Secret.
func extensionYAML(ownNamespace, argoCDNamespace string) string {
	return strings.NewReplacer(
		"namespace: argocd", "namespace: "+strconv.Quote(argoCDNamespace),
		"namespace: syncdag", "namespace: "+strconv.Quote(ownNamespace),
	).Replace(extension)
}
