package gates_test

import (
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
)

func TestHowAGateEnds(t *testing.T) {
	const pod, approve, soak = "{workflowTemplate: own, template: check}", "{template: approve}", "{template: soak, parameters: {duration: 5m}}"
	node := func(gate string, phase wfv1.NodePhase) func(*scene.Scene) {
		return func(s *scene.Scene) { s.EndNode(gate, phase, "its last line") }
	}
	wait := func(duration time.Duration) func(*scene.Scene) { return func(s *scene.Scene) { s.Pass(duration) } }
	loseWorkflow := func(s *scene.Scene) {
		clear(s.Runs)
		s.Restart()
		s.Pass(time.Second)
	}
	for name, c := range map[string]struct {
		gates string
		steps []func(*scene.Scene)
		// want is "synced", "failed", or the gate that the app is at.
		want string
	}{
		"a pod succeeds":             {pod, steps(node("check", wfv1.NodeSucceeded)), "synced"},
		"a pod fails":                {pod, steps(node("check", wfv1.NodeFailed)), "failed"},
		"a pod cannot be run":        {pod, steps(node("check", wfv1.NodeError)), "failed"},
		"a pod's Workflow is lost":   {pod, steps(loseWorkflow), "check"},
		"it is lost after the pod":   {pod + ", " + approve, steps(node("check", wfv1.NodeSucceeded), loseWorkflow), "approve"},
		"it is lost after a person":  {approve + ", " + pod, steps(func(s *scene.Scene) { s.Approve("one") }, loseWorkflow, node("check", wfv1.NodeSucceeded)), "synced"},
		"a person rejects":           {approve, steps(func(s *scene.Scene) { s.Sign(v1alpha1.ApprovalSpec{By: "one", Reject: true}, true) }), "failed"},
		"nobody answers":             {approve, steps(wait(time.Hour)), "approve"},
		"its node is passed":         {approve, steps(node("approve", wfv1.NodeSucceeded)), "synced"},
		"its node is failed":         {approve, steps(node("approve", wfv1.NodeFailed)), "failed"},
		"a soak is not over":         {soak, steps(wait(4 * time.Minute)), "soak"},
		"a soak outlasts a Workflow": {soak, steps(wait(4*time.Minute), loseWorkflow, wait(90*time.Second)), "synced"},
	} {
		t.Run(name, func(t *testing.T) {
			s := scene.AtGate(t, "before: ["+c.gates+"]")
			for _, step := range c.steps {
				step(s)
			}
			got := s.Record("a").Gate
			if s.Operations != nil {
				got = "synced"
			} else if s.Record("a").State == v1alpha1.StateFailed {
				got = "failed"
			}
			if got != c.want {
				t.Errorf("got %q: %s", got, s.Record("a").Sentence())
			}
		})
	}
}

func steps(all ...func(*scene.Scene)) []func(*scene.Scene) { return all }

func TestASignatureBeforeASyncByHandDoesNotCountAtTheGateAfterIt(t *testing.T) {
	const gate = "[{template: approve, approvers: {users: [one, two], count: 2}}]"
	s := scene.AtGate(t, "before: "+gate+", after: "+gate)
	// What the app was found with passes the gate after it first.
	s.Approve("one")
	s.Approve("two")
	s.Pass(time.Minute)
	s.Approve("one")
	if asking := s.Record("a").Approval; len(asking.Signatures) != 1 || len(asking.Offers) != 1 {
		t.Fatalf("before the sync, %s", s.Record("a").Sentence())
	}

	app := s.Applications[0]
	byHand := argoapi.Operation{Sync: argoapi.SyncOperation{Revision: "c1"}, InitiatedBy: argoapi.Initiator{Username: "admin"}}
	scene.ShowOperation(app, byHand, argoapi.PhaseSucceeded)
	scene.Compare(app, "c1", argoapi.Synced)
	s.Pass(time.Minute)
	s.Approve("two")

	if rec := s.Record("a"); !rec.AwaitsApproval() || len(rec.Approval.Signatures) != 1 {
		t.Errorf("after one signature at the later gate, %s", rec.Sentence())
	}
}
