package gates_test

import (
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
)

func TestTheHealsOfAnAppThatAlwaysDiffersDoNotStartItsSoakAgain(t *testing.T) {
	app, off := scene.NewApp("a"), false
	app.Spec.SyncPolicy = &argoapi.SyncPolicy{Automated: &argoapi.Automated{SelfHeal: true, Enabled: &off}}
	scene.Compare(app, "c0", argoapi.OutOfSync)
	s := scene.New(t, "after: [{template: soak, parameters: {duration: 15m}}]", app)
	for range 16 * 60 / 5 {
		s.Pass(5 * time.Second)
		app.Status.OperationState.Phase = argoapi.PhaseSucceeded
	}
	if rec := s.Record("a"); rec.State != v1alpha1.StateReleased || len(s.Operations) < 5 {
		t.Errorf("after %d operations, %s", len(s.Operations), rec.Sentence())
	}
}
