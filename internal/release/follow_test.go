package release

import (
	"testing"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// hanging returns a scene whose sync has just begun to wait for a resource.
func hanging(t *testing.T, givesWay bool, terminatedBefore string) *scene {
	s := newScene(t)
	target := s.Plan.Apps["argocd/a"]
	target.GivesWay = givesWay
	s.Plan.Apps["argocd/a"] = target
	operation := s.want(Start, "").Operation
	addInfo(operation, argoapi.InfoTerminated, terminatedBefore)
	operate(s.app, *operation, argoapi.PhaseRunning)
	s.app.Status.OperationState.Message = "waiting for healthy state"
	s.want(Idle, "is syncing")
	return s
}

func TestWhenAStuckSyncIsEnded(t *testing.T) {
	newCommit := func(app *argoapi.Application) { compare(app, "c2", argoapi.OutOfSync) }
	for name, test := range map[string]struct {
		change           func(*argoapi.Application)
		noSuccessor      bool
		terminatedBefore string
		after            time.Duration
		ended            bool
	}{
		"for a newer revision":   {change: newCommit, after: 30 * time.Second, ended: true},
		"for a newer spec":       {change: func(app *argoapi.Application) { app.Spec.Source.Path = "other" }, after: 30 * time.Second, ended: true},
		"not too soon":           {change: newCommit, after: 29 * time.Second},
		"not with nothing newer": {change: func(*argoapi.Application) {}, after: time.Hour},
		"not with no successor":  {change: newCommit, noSuccessor: true, after: time.Hour},
		"later after two ends":   {change: newCommit, terminatedBefore: "2", after: 119 * time.Second},
		"but still at last":      {change: newCommit, terminatedBefore: "2", after: 120 * time.Second, ended: true},
		"not after progress": {after: time.Hour, change: func(app *argoapi.Application) {
			newCommit(app)
			app.Status.OperationState.Message = "waiting for the next wave"
		}},
		"not while a hook runs": {after: time.Hour, change: func(app *argoapi.Application) {
			newCommit(app)
			app.Status.OperationState.SyncResult.Resources = []argoapi.ResourceResult{{HookType: "PreSync", HookPhase: "Running"}}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := hanging(t, !test.noSuccessor, test.terminatedBefore)
			test.change(s.app)
			s.Now = s.Now.Add(test.after)
			if decision := s.step.Next(s.View); (decision.Verb == Terminate) != test.ended {
				t.Errorf("got verb %d: %s", decision.Verb, decision.Message)
			}
		})
	}
}

func TestAFailedHookOutlastsARetry(t *testing.T) {
	s := hanging(t, false, "")
	state := s.app.Status.OperationState
	state.SyncResult.Resources = []argoapi.ResourceResult{{ResourceRef: argoapi.ResourceRef{Name: "migrate"}, HookType: "PreSync", HookPhase: "Failed", Message: "no such column"}}
	s.want(Idle, "hook migrate failed: no such column")
	state.SyncResult, state.RetryCount = nil, 1
	s.want(Idle, "hook migrate failed: no such column; since then: waiting for healthy state")
}

func TestAnAppWithAnErrorIsRefreshedLessAndLessOften(t *testing.T) {
	snapshot, app := adopted(t)
	app.Status.Conditions = []argoapi.Condition{{Type: "ComparisonError", Message: "code = Unavailable"}}
	var refreshes []time.Duration
	for now := noon; !now.IsZero(); {
		verdict := Decide(snapshot, now)
		if isDueAt(snapshot, now) {
			refreshes, verdict.Wake = append(refreshes, now.Sub(noon)), now
		}
		snapshot.Memory, now = verdict.Memory.Planned(recheckID, &Plan{}), verdict.Wake
	}
	for i := 1; i < len(refreshes); i++ {
		if refreshes[i-1] < 25*time.Second && refreshes[i]-refreshes[i-1] > 5*time.Second {
			t.Errorf("an outage of 25 s would last until %s", refreshes[i])
		}
	}
	if len(refreshes) < 10 || len(refreshes) > 40 {
		t.Errorf("refreshed at %v", refreshes)
	}
}
