package gates_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/scene"
)

// A stored approval counts only for gates with the same hash.
func TestGatesKeepTheHashOfEarlierVersions(t *testing.T) {
	s := scene.AtGate(t, "before: [{template: approve}, {workflowTemplate: own, template: check}]")
	const stored = `[{"template":"approve"},{"template":"check","workflowTemplate":"own"}]`
	if got := model.GatesHash(s.Layout.Nodes["argocd/a"].Policy.Before); got != argoapi.Hash(stored) {
		t.Errorf("got %s", got)
	}
}

func TestAnAppGoesOnByItsEditedGates(t *testing.T) {
	gates := func(before, after int) string {
		list := func(count int) string {
			return strings.Join(slices.Repeat([]string{"{template: approve}"}, count), ", ")
		}
		return fmt.Sprintf("before: [%s], after: [%s]", list(before), list(after))
	}
	for _, c := range []struct{ before, passed, newBefore, newAfter int }{{1, 0, 2, 1}, {1, 0, 4, 4}, {3, 2, 1, 0}, {3, 2, 0, 2}, {2, 1, 3, 0}} {
		s := scene.AtGate(t, gates(c.before, 0))
		for range c.passed {
			s.Approve("one")
		}
		s.Edit(gates(c.newBefore, c.newAfter))
		approvals := 0
		for ; s.Operations == nil && s.Record("a").AwaitsApproval(); approvals++ {
			s.Approve("one")
		}
		if approvals != c.newBefore || len(s.Operations) != 1 {
			t.Errorf("%+v: %d syncs after %d approvals; %s", c, len(s.Operations), approvals, s.Record("a").Sentence())
		}
	}
}

func TestEndingItsNodePassesNoGateThatIsOursToJudge(t *testing.T) {
	for gate, spec := range map[string]string{
		"approve": "before: [{template: approve, approvers: {users: [one, two], count: 2}}]",
		"soak":    "before: [{template: soak, parameters: {duration: 1h}}]",
	} {
		s := scene.AtGate(t, spec)
		s.EndNode(gate, wfv1.NodeSucceeded, "approved by one (proven) and two (proven)")
		s.Pass(time.Minute)
		if s.Operations != nil || s.Record("a").Gate != gate {
			t.Errorf("%s: %d syncs; %s", gate, len(s.Operations), s.Record("a").Sentence())
		}
	}
}

func TestANodeProvesNoName(t *testing.T) {
	for _, phase := range []wfv1.NodePhase{wfv1.NodeSucceeded, wfv1.NodeFailed} {
		s := scene.AtGate(t, "before: [{template: approve}, {template: soak}]")
		s.EndNode("approve", phase, "answered by one (proven)")
		stored, _ := json.Marshal(s.Record("a"))
		if said := string(stored); strings.Contains(said, "proven") || !strings.Contains(said, "in Argo Workflows") {
			t.Errorf("%s: %s", phase, said)
		}
	}
}
