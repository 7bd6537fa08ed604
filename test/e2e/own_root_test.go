package e2e

import "testing"

// It needs no cluster, only the stack's Helm.
func TestAppsThatARootsOwnSourceDoesNotRenderAreNeverLostInSilence(t *testing.T) {
	w := parallelWorld(t, "root", "db", "web:db")
	w.apps["root"].source = `source: {repoURL: "$REPO", targetRevision: main, path: root, helm: {valuesObject: {mail: false}}}`
	w.apps["mail"] = &app{}
	w.write("root/Chart.yaml", "{apiVersion: v2, name: root, version: 1.0.0}")
	w.write("root/values.yaml", "mail: true")
	w.write("root/templates/root.yaml", w.manifest("root"))
	w.write("root/templates/mail.yaml", "{{ if .Values.mail }}\n"+w.manifest("mail")+"{{ end }}")
	w.write("root/templates/shop.yaml", "{{ if .Values.shop }}\n"+w.manifest("db")+"---\n"+w.manifest("web")+"{{ end }}")
	w.commitFiles()
	graph := "graph root --repo $REPO=."
	w.beginIn(w.repo.Dir, graph).ends(0, "1 app", "its own source does not render these, so they are left out: @-mail")
	w.beginIn(w.repo.Dir, graph+" --set shop=true,mail=false").ends(0, "3 apps in 2 stages", "so no parent applies them: @-db, @-web")
}
