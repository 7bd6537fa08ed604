package plan_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
)

// waitingAtAGate has apps that self-heal, each with a change that waits for approval.
func waitingAtAGate(t *testing.T, count int, adjust func(*argoapi.Application)) *scene.Scene {
	var apps []*argoapi.Application
	for i := range count {
		app := scene.NewApp(fmt.Sprint("app-", i))
		off := false
		app.Spec.SyncPolicy = &argoapi.SyncPolicy{Automated: &argoapi.Automated{SelfHeal: true, Enabled: &off}}
		adjust(app)
		apps = append(apps, app)
	}
	s := scene.New(t, "before: [{template: approve}]", apps...)
	for _, app := range apps {
		scene.Compare(app, "c1", argoapi.OutOfSync)
	}
	return s
}

// passAnswering has Argo CD end each probe within a second.
func passAnswering(s *scene.Scene, duration time.Duration) {
	for range duration / time.Second {
		s.Pass(time.Second)
		for _, app := range s.Applications {
			app.Status.OperationState.Phase = argoapi.PhaseSucceeded
		}
	}
}

func TestProbesForSelfHealKeepToTheirBudget(t *testing.T) {
	const apps = 40
	s := waitingAtAGate(t, apps, func(*argoapi.Application) {})
	if s.Pass(10 * time.Second); len(s.Operations) != 3 {
		t.Fatalf("%d probes are under way at once", len(s.Operations))
	}
	if record := s.Record("app-39"); !record.AwaitsApproval() {
		t.Errorf("the probes have delayed a gate: %s", record.Sentence())
	}
	if passAnswering(s, 10*time.Second); len(s.Operations) > 3+20 {
		t.Errorf("%d probes have begun in 10 s", len(s.Operations)-3)
	}
	if passAnswering(s, time.Minute); len(s.Operations) != apps {
		t.Errorf("%d probes for %d apps", len(s.Operations), apps)
	}
	if passAnswering(s, 5*time.Minute); len(s.Operations) != 2*apps {
		t.Errorf("%d probes after five more minutes", len(s.Operations))
	}
}

func TestAnAppWithNoSelfHealIsNotProbedAtItsGate(t *testing.T) {
	s := waitingAtAGate(t, 1, func(app *argoapi.Application) {
		app.Spec.SyncPolicy.Automated.SelfHeal, app.Status.ResourceHealthSource = false, "appTree"
	})
	if s.Pass(10 * time.Minute); len(s.Operations) != 0 {
		t.Errorf("%d operations", len(s.Operations))
	}
}

func TestAnAppIsProbedWhileOnlyARemovalWaits(t *testing.T) {
	s := waitingAtAGate(t, 1, func(app *argoapi.Application) { app.Spec.SyncPolicy.Automated.Prune = true })
	s.Applications[0].Status.Resources[0].RequiresPruning = true
	if passAnswering(s, time.Minute); len(s.Operations) != 1 || !s.Record("app-0").AwaitsApproval() {
		t.Errorf("after %d probes, %s", len(s.Operations), s.Record("app-0").Sentence())
	}
}

func TestAnAppIsProbedAtOnceWhenItsPodsGo(t *testing.T) {
	s := waitingAtAGate(t, 1, func(app *argoapi.Application) {
		if err := app.Status.Summary.UnmarshalJSON([]byte(`{"images":["web:1"]}`)); err != nil {
			t.Fatal(err)
		}
	})
	passAnswering(s, time.Minute)
	s.Applications[0].Status.Summary = argoapi.Opaque{}
	if passAnswering(s, 3*time.Second); len(s.Operations) != 2 {
		t.Errorf("%d probes, want one before the sign and one after", len(s.Operations))
	}
}

func TestAnAppIsHealedToWhatAPersonHasRolledItBackTo(t *testing.T) {
	s := waitingAtAGate(t, 1, func(*argoapi.Application) {})
	app := s.Applications[0]
	passAnswering(s, time.Minute)
	byHand := argoapi.Operation{Sync: argoapi.SyncOperation{Revision: "c0"}, InitiatedBy: argoapi.Initiator{Username: "admin"}}
	scene.ShowOperation(app, byHand, argoapi.PhaseSucceeded).StartedAt.Time = s.Now
	passAnswering(s, time.Minute)
	probe := app.LastProbe()
	if !s.Record("app-0").RolledBack || probe == nil {
		t.Fatalf("it is not probed, and %s", s.Record("app-0").Sentence())
	}
	probe.SyncResult.Resources = []argoapi.ResourceResult{{ResourceRef: app.Status.Resources[0].ResourceRef, Status: argoapi.Synced, Message: "deployment created (dry run)"}}
	s.Pass(10 * time.Second)
	if last := app.LastOperation(); !last.Heal() || last.Revisions()[0] != "c0" {
		t.Errorf("the last operation is %+v", last)
	}
}

func TestAnApproverIsToldThatANewSpecKeepsSelfHealOut(t *testing.T) {
	s := waitingAtAGate(t, 1, func(*argoapi.Application) {})
	app := s.Applications[0]
	app.Spec.Destination.Namespace, app.Status.Sync.ComparedTo.Destination.Namespace = "elsewhere", "elsewhere"
	passAnswering(s, time.Minute)
	if sentence := s.Record("app-0").Sentence(); !strings.Contains(sentence, "no self-heal") || len(s.Operations) != 0 {
		t.Errorf("after %d operations, %s", len(s.Operations), sentence)
	}
}
