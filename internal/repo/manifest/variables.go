package manifest

import (
	"cmp"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"
)

// commitVariable is in the name of each variable that holds the commit.
const commitVariable = "ARGOCD_APP_REVISION"

// instanceName is what Argo CD calls an app when it renders.
func (r *reader) instanceName(app *object) string {
	if app.app.Namespace == r.options.Namespace {
		return app.app.Name
	}
	return app.app.Namespace + "_" + app.app.Name
}

// buildVariables returns what fills in Argo CD's build environment.
func (r *reader) buildVariables(app *object, source *yaml.Node) func(string) string {
	revision := text(source, "targetRevision")
	if root, atHand := r.checkouts.of(text(source, "repoURL")); atHand && text(source, "chart") == "" {
		revision = cmp.Or(r.checkouts.commits[root.path], strings.Repeat("0", 40))
	}
	shortened := func(length int) string { return revision[:min(length, len(revision))] }
	variables := map[string]string{
		"ARGOCD_APP_NAME": r.instanceName(app), "ARGOCD_APP_NAMESPACE": app.app.Spec.Destination.Namespace, "ARGOCD_APP_PROJECT_NAME": app.app.Project(),
		"ARGOCD_APP_SOURCE_PATH": text(source, "path"), "ARGOCD_APP_SOURCE_REPO_URL": text(source, "repoURL"),
		"ARGOCD_APP_SOURCE_TARGET_REVISION": text(source, "targetRevision"),
		commitVariable:                      revision, commitVariable + "_SHORT": shortened(7), commitVariable + "_SHORT_8": shortened(8), "$": "$",
	}
	for _, other := range app.sources() {
		if ref := text(other, "ref"); ref != "" {
			// A reference's name may have dashes, at which a variable's would end.
			stem, _, _ := strings.Cut(ref, "-")
			variables[stem] = "$" + stem
		}
	}
	return func(text string) string { return os.Expand(text, func(name string) string { return variables[name] }) }
}
