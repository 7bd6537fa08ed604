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

// No operation can leave out a new ignoreDifferences, so no probe can find what the earlier release has lost.
func TestASoakThatNoProbeCanEndGivesWayToTheNewSpec(t *testing.T) {
	const soak = "after: [{template: soak, parameters: {duration: 9m}}]"
	for name, spec := range map[string]string{
		"app":  scene.StagingThenProd + ", overrides: [{apps: {names: [staging]}, " + soak + "}]",
		"ring": "rings: [{name: first, apps: {names: [staging]}, " + soak + "}, {name: prod, apps: {names: [prod]}}]",
	} {
		t.Run(name, func(t *testing.T) {
			s := scene.NewShop(t, spec)
			staging, prod := s.Named("staging"), s.Named("prod")
			staging.Status.ResourceHealthSource = "appTree"
			passMinutes := func(minutes int) {
				for range minutes / 2 {
					s.Settle()
				}
			}
			passMinutes(14)
			s.Push("staging", "prod")
			passMinutes(4)
			if err := staging.Spec.IgnoreDifferences.UnmarshalJSON([]byte(`[{"kind":"Deployment"}]`)); err != nil {
				t.Fatal(err)
			}
			staging.Status.Sync.ComparedTo.IgnoreDifferences = staging.Spec.IgnoreDifferences
			s.Push("staging")
			passMinutes(4)
			if got := prod.LastOperation().Revisions()[0]; got != scene.CommitID(0) {
				t.Fatalf("prod has %s, whose soak no probe has ended", got)
			}
			passMinutes(10)
			if prod.Status.Sync.Status != argoapi.Synced || staging.LastProbe().Spec() != staging.SpecHash() {
				t.Errorf("no probe of the new spec has let prod go: %s", s.Record("prod").Sentence())
			}
		})
	}
}
