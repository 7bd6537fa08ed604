package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

func TestPeopleWhoAskAtOnceEachGetTheirOwnRun(t *testing.T) {
	w := parallelWorld(t, "a", "b", "c")
	w.bootstrap()
	w.syncdag("suspend @", 0)
	w.commit()
	asked := map[string]*invocation{}
	for _, name := range w.names {
		asked[name] = w.begin("run @ --app @-" + name)
	}
	for name, run := range asked {
		run.ends(0, "✔ @-"+name, "1 succeeded")
	}
	w.wantSyncs(2)
	if left := w.appGraph("@").Annotations[v1alpha1.AnnotationRequest]; left != "" {
		t.Errorf("a request is left: %s", left)
	}
}

func TestArgoCDsRetryReplacesOnlyARequestThatHasItsAnswer(t *testing.T) {
	w := parallelWorld(t)
	w.write("argocd-cm.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cm}\n"+w.shipped("argocd-actions.yaml"))
	for answer, isReplaced := range map[string]bool{"{id: theirs}": true, "{id: their}": false, "{id: earlier}": false, "null": false} {
		path := filepath.Join(t.TempDir(), "graph.yaml")
		w.must(os.WriteFile(path, []byte(`apiVersion: syncdag.io/v1alpha1
kind: AppGraph
metadata: {name: shop, resourceVersion: "7", annotations: {syncdag.io/request: '{"id":"theirs","apps":["argocd/a"]}'}}
spec: {suspend: false}
status: {apps: [{name: argocd/b, state: Failed}], answer: `+answer+`}`), 0o600))
		out, err := cluster.Run("", "argocd", "admin", "settings", "resource-overrides", "run-action", path, "retry", "--argocd-cm-path", w.repo.Dir+"/argocd-cm.yaml")
		isRefused := err != nil && strings.Contains(err.Error(), "an earlier request waits")
		if isRefused == isReplaced || strings.Contains(out, "argocd-7") != isReplaced {
			t.Errorf("with the answer %s: %s %v", answer, out, err)
		}
	}
}
