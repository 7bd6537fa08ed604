package guard_test

import (
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
)

func TestAnAppWhoseAutoSyncWasTurnedOffKeepsItsEditWithNoRecord(t *testing.T) {
	byAutoSync := argoapi.Operation{Sync: argoapi.SyncOperation{Revision: "c0"}, InitiatedBy: argoapi.Initiator{Automated: true}}
	app := scene.NewApp("a")
	app.Spec.SyncPolicy = &argoapi.SyncPolicy{Automated: &argoapi.Automated{}}
	s := scene.New(t, "hold: {}", app)
	s.Project = func(*argoapi.Application) *argoapi.AppProject {
		return &argoapi.AppProject{Spec: argoapi.ProjectSpec{SyncWindows: []argoapi.Window{argoapi.HoldWindow("argocd/g", []string{"a"})}}}
	}
	scene.Compare(app, "c1", argoapi.OutOfSync)
	s.Pass(time.Second)
	for _, last := range []argoapi.Operation{byAutoSync, *s.Operations[0]} {
		app := scene.NewApp("a")
		scene.ShowOperation(app, last, argoapi.PhaseSucceeded)
		scene.Compare(app, "c2", argoapi.OutOfSync)
		anew := scene.New(t, "hold: {}", app)
		anew.Pass(time.Minute)
		if rec := anew.Record("a"); anew.Operations != nil || !strings.Contains(rec.Message, "auto-sync turned off") {
			t.Errorf("%d syncs; %s", len(anew.Operations), rec.Sentence())
		}
	}
}

func TestAManualAppRunsOnlyWhenItIsNamed(t *testing.T) {
	for request, syncs := range map[string]int{`{"id":"1"}`: 0, `{"id":"1","apps":["argocd/restore"]}`: 1} {
		app := scene.NewApp("restore")
		s := scene.New(t, "keepManual: true", app)
		scene.Compare(app, "c1", argoapi.OutOfSync)
		s.AppGraph.Annotations = map[string]string{v1alpha1.AnnotationRequest: request}
		s.Pass(time.Minute)
		if answer := s.Status.Answer; len(s.Operations) != syncs || answer.Left != nil {
			t.Errorf("%s: %d syncs, and the answer %+v", request, len(s.Operations), answer)
		}
	}
}
