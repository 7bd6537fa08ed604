package release

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/order/ordertest"
	"github.com/syncdag/syncdag/internal/workflow"
)

// atGate returns a scene in which c1 has reached the first gate of the app a.
func atGate(t *testing.T, spec string) *scene {
	t.Helper()
	app := newApp("a")
	s := newScene(t, spec, app)
	s.pass(time.Minute)
	compare(app, "c1", argoapi.OutOfSync)
	s.pass(time.Second)
	if s.record("a").Gate == "" {
		t.Fatal(s.record("a").Sentence())
	}
	return s
}

func (s *scene) edit(spec string) {
	s.AppGraph.Spec = ordertest.Rules(s.T, spec).Spec
	s.AppGraph.Generation++
	s.pass(time.Second)
}

// approve has a proven person answer the gate that the app a is at.
func (s *scene) approve(by string) {
	asking := s.record("a").Approval
	approval := v1alpha1.Approval{Spec: v1alpha1.ApprovalSpec{App: "argocd/a", Release: asking.Release, Revisions: asking.AskedFor, Question: asking.Question, By: by}}
	approval.Name = by + asking.Question
	s.Approvals, s.Proven[approval.Name] = append(s.Approvals, approval), true
	s.pass(time.Second)
}

func TestAnAppGoesOnByItsEditedGates(t *testing.T) {
	gates := func(before, after int) string {
		list := func(count int) string {
			return strings.Join(slices.Repeat([]string{"{template: approve}"}, count), ", ")
		}
		return fmt.Sprintf("before: [%s], after: [%s]", list(before), list(after))
	}
	for _, c := range []struct{ before, passed, newBefore, newAfter int }{{1, 0, 2, 1}, {1, 0, 4, 4}, {3, 2, 1, 0}, {3, 2, 0, 2}, {2, 1, 3, 0}} {
		s := atGate(t, gates(c.before, 0))
		for range c.passed {
			s.approve("one")
		}
		s.edit(gates(c.newBefore, c.newAfter))
		approvals := 0
		for ; s.operations == nil && s.record("a").AwaitsApproval(); approvals++ {
			s.approve("one")
		}
		if approvals != c.newBefore || len(s.operations) != 1 {
			t.Errorf("%+v: %d syncs after %d approvals; %s", c, len(s.operations), approvals, s.record("a").Sentence())
		}
	}
}

// endNode does to the task that the app a is at what anyone can who may patch its Workflow.
func (s *scene) endNode(gate string, phase wfv1.NodePhase, message string) {
	recorded := s.Runs[s.record("a").Run].Recorded
	task := &recorded[slices.IndexFunc(recorded, func(task workflow.Task) bool { return task.Gate == gate })]
	task.Phase, task.Message = phase, message
	s.pass(time.Second)
}

func TestEndingItsNodePassesNoGateThatIsOursToJudge(t *testing.T) {
	for gate, spec := range map[string]string{
		"approve": "before: [{template: approve, approvers: {users: [one, two], count: 2}}]",
		"soak":    "before: [{template: soak, parameters: {duration: 1h}}]",
	} {
		s := atGate(t, spec)
		s.endNode(gate, wfv1.NodeSucceeded, "approved by one (proven) and two (proven)")
		s.pass(time.Minute)
		if s.operations != nil || s.record("a").Gate != gate {
			t.Errorf("%s: %d syncs; %s", gate, len(s.operations), s.record("a").Sentence())
		}
	}
}

func TestANodeProvesNoName(t *testing.T) {
	for _, phase := range []wfv1.NodePhase{wfv1.NodeSucceeded, wfv1.NodeFailed} {
		s := atGate(t, "before: [{template: approve}, {template: soak}]")
		s.endNode("approve", phase, "answered by one (proven)")
		if record := string(must(json.Marshal(s.record("a")))); strings.Contains(record, "proven") || !strings.Contains(record, "in Argo Workflows") {
			t.Errorf("%s: %s", phase, record)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
