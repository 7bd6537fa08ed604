package cli

import (
	"bytes"
	"errors"
	"fmt"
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

func TestARollbackShowsItsPlanBeforeItAsks(t *testing.T) {
	const shown = `Back to release 41, in this order:
  web: b → a
This undoes release 42.
Hooks that run:
  web: PreSync migrate
May be deleted: none
Left as it is: ring:prod has not had that
`
	for name, test := range map[string]struct {
		hasTerminal bool
		reply       error
		requests    string
	}{
		"a script":           {requests: "latest"},
		"a person agrees":    {hasTerminal: true, requests: "dry run, 41"},
		"a person disagrees": {hasTerminal: true, reply: errors.New("no"), requests: "dry run"},
	} {
		var printed bytes.Buffer
		var requests []string
		c := &cli{stdout: &printed}
		ask := func(wish v1alpha1.Rollback) (*v1alpha1.Answer, error) {
			switch {
			case wish.DryRun:
				requests = append(requests, "dry run")
			case wish.To != nil:
				requests = append(requests, fmt.Sprint(*wish.To))
			default:
				requests = append(requests, "latest")
			}
			return &v1alpha1.Answer{Rollback: &v1alpha1.RollbackPlan{
				To: 41, Undoes: []int64{42}, Apps: 1, Steps: []string{"web: b → a"}, Hooks: []string{"web: PreSync migrate"}, Kept: []string{"ring:prod has not had that"},
			}}, nil
		}
		_, err := c.beginRollback(v1alpha1.Rollback{}, ask, test.hasTerminal, func(string) error {
			if printed.String() != shown {
				t.Errorf("%s: asked after only\n%s", name, &printed)
			}
			return test.reply
		})
		if got := strings.Join(requests, ", "); got != test.requests || !errors.Is(err, test.reply) || printed.String() != shown {
			t.Errorf("%s: the requests are %q, and it ends with %v after\n%s", name, got, err, &printed)
		}
	}
}
