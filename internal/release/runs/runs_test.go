package runs_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
	"github.com/syncdag/syncdag/internal/release/status"
	"github.com/syncdag/syncdag/internal/workflow"
)

const podGate = "{workflowTemplate: own, template: check}"

func stop(s *scene.Scene) { s.Send(v1alpha1.Request{ID: "stop", Stop: true}) }

func endSync(phase string) func(*scene.Scene) {
	return func(s *scene.Scene) {
		app := s.Applications[0]
		app.Status.OperationState.Phase = phase
		if phase == argoapi.PhaseSucceeded {
			scene.Compare(app, "c1", argoapi.Synced)
		}
	}
}

func TestHowARunEndsInTheHistory(t *testing.T) {
	for name, c := range map[string]struct {
		event      func(*scene.Scene)
		want       v1alpha1.Outcome
		terminates bool
	}{
		"nothing yet":          {func(*scene.Scene) {}, v1alpha1.OutcomeRunning, false},
		"its sync succeeds":    {endSync(argoapi.PhaseSucceeded), v1alpha1.OutcomeReleased, false},
		"its sync fails":       {endSync("Failed"), v1alpha1.OutcomeFailed, false},
		"a request to stop":    {stop, v1alpha1.OutcomeFailed, true},
		"argo stop":            {func(s *scene.Scene) { s.Runs[1].Workflow.Spec.Shutdown = wfv1.ShutdownStrategyStop }, v1alpha1.OutcomeFailed, true},
		"its Workflow is lost": {func(s *scene.Scene) { clear(s.Runs) }, v1alpha1.OutcomeSuperseded, false},
	} {
		for _, engineIsDown := range []bool{false, true} {
			s, _ := scene.Syncing(t)
			if s.EngineIsDown = engineIsDown; engineIsDown {
				s.Runs[1].Workflow.Status.Phase = ""
			}
			c.event(s)
			s.Pass(time.Minute)
			if got := s.History[1].Outcome; got != c.want || (s.Terminated > 0) != c.terminates || len(s.Operations) != 1 {
				t.Errorf("%s, with the engine down: %t: %s, after %d syncs and %d terminations", name, engineIsDown, got, len(s.Operations), s.Terminated)
			}
		}
	}
}

func TestWhatReleasesAnAppAfterAStop(t *testing.T) {
	for name, c := range map[string]struct {
		event func(*scene.Scene)
		asks  bool
	}{
		"not time":              {func(s *scene.Scene) { s.Pass(24 * time.Hour) }, false},
		"not a restart":         {(*scene.Scene).Restart, false},
		"not a lost Workflow":   {func(s *scene.Scene) { clear(s.Runs) }, false},
		"a retry":               {func(s *scene.Scene) { s.Send(v1alpha1.Request{ID: "retry"}) }, true},
		"a commit that follows": {func(s *scene.Scene) { scene.Compare(s.Applications[0], "c2", argoapi.OutOfSync) }, true},
	} {
		s := scene.AtGate(t, "before: [{template: approve}]")
		stop(s)
		s.Pass(time.Second)
		if stopped := s.Status.Answer.Stopped; !slices.Equal(stopped, []int64{1}) || !workflow.Stopped(s.Runs[1].Workflow) {
			t.Fatalf("the answer names %v, or the Workflow goes on", stopped)
		}
		c.event(s)
		s.Pass(time.Minute)
		if s.Record("a").AwaitsApproval() != c.asks {
			t.Errorf("%s: %s", name, s.Record("a").Sentence())
		}
	}
}

func TestWhichRunMakesRoomInAFullEngine(t *testing.T) {
	queuedElsewhere := func(s *scene.Scene) {
		s.Others = []*v1alpha1.AppGraphStatus{{Apps: []v1alpha1.AppStatus{{Name: "argocd/theirs", Reason: status.ReasonEngineFull}}}}
	}
	for name, c := range map[string]struct {
		gate      string
		event     func(*scene.Scene)
		makesRoom bool
	}{
		"one that waits for a person": {"{template: approve}", queuedElsewhere, true},
		"not while no gate is queued": {"{template: approve}", func(*scene.Scene) {}, false},
		"not one that soaks":          {"{template: soak}", queuedElsewhere, false},
		"not one with a pod":          {podGate, queuedElsewhere, false},
		"not one that is suspended": {"{template: approve}", func(s *scene.Scene) {
			queuedElsewhere(s)
			s.Runs[1].Workflow.Spec.Suspend = ptr.To(true)
		}, false},
	} {
		s := scene.AtGate(t, "before: ["+c.gate+"]")
		gate := s.Record("a").Gate
		// A full engine takes no further Workflow up.
		s.EngineIsDown = true
		c.event(s)
		s.Pass(time.Minute)
		wantRun := int64(1)
		if c.makesRoom {
			wantRun = 2
		}
		if rec := s.Record("a"); rec.Run != wantRun || rec.Gate != gate {
			t.Errorf("%s: in run %d, %s", name, rec.Run, rec.Sentence())
		}
	}
}

func TestWorkflowsThatNoEngineTakesUpStayBounded(t *testing.T) {
	const commits = 25
	for name, stopsEach := range map[string]bool{"released": false, "stopped": true} {
		s := scene.NewShop(t, scene.StagingThenProd)
		s.EngineIsDown = true
		if stopsEach {
			s.Edit("before: [{template: approve}]")
		}
		for i := range commits {
			s.Push("prod")
			if stopsEach {
				s.Request(v1alpha1.Request{ID: fmt.Sprint(i), Stop: true})
			}
		}
		if len(s.Runs) > 11 || len(s.Ledger.Runs) > 10 || len(s.History) != commits {
			t.Errorf("%s: %d Workflows, %d runs in the ledger, and %d in the history", name, len(s.Runs), len(s.Ledger.Runs), len(s.History))
		}
	}
}

func TestANewerCommitOvertakesAPodGateOnlyWhereNoEngineHasItsWorkflow(t *testing.T) {
	for phase, overtakes := range map[wfv1.WorkflowPhase]bool{"": true, wfv1.WorkflowPending: false, wfv1.WorkflowRunning: false} {
		s := scene.AtGate(t, "before: ["+podGate+"]")
		s.Runs[1].Workflow.Status.Phase = phase
		scene.Compare(s.Applications[0], "c2", argoapi.OutOfSync)
		s.Pass(10 * time.Second)
		// That is the node which the engine will find, before it could start the pod.
		gate := s.Observe().Run(1).Part("argocd/a").Shown("before-1")
		if gate.Superseded() != overtakes || (s.Record("a").Run == 2) != overtakes {
			t.Errorf("in the phase %q, the app is in run %d, and its first gate is %q", phase, s.Record("a").Run, gate.Phase)
		}
	}
}
