package e2e

import (
	"fmt"
	"testing"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/store/pages"
)

// Not parallel: the controller would replace the status, which stands for that of a large graph.
func TestStepsReadTheRecordsThatAreOnPages(t *testing.T) {
	long(t)
	w := newWorld(t, "free", "gated")
	w.start()
	w.stopController()
	w.manage()
	appGraph := w.appGraph("@")
	status := v1alpha1.AppGraphStatus{ObservedGeneration: appGraph.Generation, Apps: []v1alpha1.AppStatus{
		{Name: "argocd/" + w.full("free")}, {Name: "argocd/" + w.full("gated"), Gated: true},
	}}
	for i := range 2000 {
		status.Apps = append(status.Apps, v1alpha1.AppStatus{Name: fmt.Sprintf("argocd/z%04d", i)})
	}
	var stored []v1alpha1.StatusPage
	appGraph.Status, stored = pages.Split(appGraph, status)
	w.must(cluster.Client.Create(w.Context(), &stored[0]))
	w.must(cluster.Client.Status().Update(w.Context(), appGraph))

	for _, steps := range []string{"pod", "runner"} {
		w.commit()
		workflow := w.submit(w.syncdag("generate --live -l world=@ --name @ --steps "+steps, 0))
		w.wantText(w.awaitWorkflow(workflow, wfv1.WorkflowFailed), "✔ @-free", "✖ @-gated", "is behind a gate")
		w.awaitCurrent("free")
	}
	w.wantAt(0, "gated")
	w.kubectl("delete appgraph @")
}
