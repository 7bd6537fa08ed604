package cli

import (
	"bytes"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	"github.com/syncdag/syncdag/internal/release/record"
)

func TestARollbackIsJudgedByItsOwnApps(t *testing.T) {
	phases := []v1alpha1.RollbackPhase{v1alpha1.RollbackFailed, v1alpha1.RollbackRunning, v1alpha1.RollbackSucceeded}
	state := record.State{Ledger: &record.Ledger{Apps: map[string]record.Progress{}}}
	// Each app was rolled back by a request of its own, and both are named for how that has gone.
	for _, phase := range phases {
		name := string(phase)
		state.Status.Apps = append(state.Status.Apps, v1alpha1.AppStatus{Name: name, Rollback: phase, Message: "was asked"})
		state.Ledger.Apps[name] = record.Progress{Undo: &record.Undo{Request: name}}
	}
	appGraph := &v1alpha1.AppGraph{Status: state.Stored()}
	appGraph.Namespace, appGraph.Name = "argocd", "shop"
	for request, want := range map[string]string{"Succeeded": "✔ Succeeded was asked\n", "Failed": "✖ Failed was asked\n"} {
		var said bytes.Buffer
		c := &cli{stderr: &said, connected: fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(appGraph).Build()}
		err := c.followRollback(t.Context(), client.ObjectKeyFromObject(appGraph), request)
		if said.String() != want || (err != nil) != strings.HasPrefix(want, "✖") {
			t.Errorf("the request %s ends with %v, and says:\n%s", request, err, &said)
		}
	}
}
