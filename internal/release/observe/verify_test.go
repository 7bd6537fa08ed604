package observe_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
)

func TestASyncWhoseResultNamesAnotherCommitIsMadeAgain(t *testing.T) {
	s, app := scene.Syncing(t)
	app.Status.OperationState.Phase, app.Status.OperationState.SyncResult.Revision = argoapi.PhaseSucceeded, "c0"
	s.Pass(time.Minute)
	if len(s.Operations) != 2 {
		t.Errorf("%d syncs; %s", len(s.Operations), s.Record("a").Sentence())
	}
}

func TestAJobThatFailedAndWasRemovedIsNoAcceptedDifference(t *testing.T) {
	app := scene.NewApp("a")
	app.Status.Resources[0].ResourceRef = argoapi.ResourceRef{Group: "batch", Kind: "Job", Name: "migrate"}
	s := scene.New(t, "acceptOutOfSync: true", app)
	scene.Compare(app, "c1", argoapi.OutOfSync)
	s.Pass(time.Second)
	// Argo CD leaves a resource that has gone out of the app's health.
	app.Status.OperationState.Phase = argoapi.PhaseSucceeded
	s.Pass(5 * time.Minute)
	if rec := s.Record("a"); rec.State != v1alpha1.StateFailed {
		t.Error(rec.Sentence())
	}
}

func TestASyncByHandIsToldWithItsCommitBeforeArgoCDHasResolvedIt(t *testing.T) {
	app := scene.NewApp("a")
	s := scene.New(t, "", app)
	running := scene.ShowOperation(app, argoapi.Operation{InitiatedBy: argoapi.Initiator{Username: "admin"}}, argoapi.PhaseRunning)
	running.SyncResult = nil
	if bypasses := s.Decide().Bypasses; len(bypasses) != 1 || !slices.Equal(bypasses[0].Revisions, []string{"c0"}) {
		t.Errorf("got %+v", bypasses)
	}
}

func TestNoDifferenceFromALaterCommitProvesNoSync(t *testing.T) {
	for name, c := range map[string]struct {
		compared string
		lag      time.Duration
		want     v1alpha1.State
	}{
		"with the synced commit":                  {"c1", 0, v1alpha1.StateReleased},
		"with a later one, which may be a revert": {"c2", 0, v1alpha1.StateRunning},
		"once no cache can lag":                   {"c2", 20 * time.Second, v1alpha1.StateReleased},
	} {
		s, app := scene.Syncing(t)
		app.Status.OperationState.Phase, app.Status.OperationState.FinishedAt = argoapi.PhaseSucceeded, &metav1.Time{Time: s.Now}
		app.Status.ReconciledAt = &metav1.Time{Time: s.Now.Add(c.lag)}
		scene.Compare(app, c.compared, argoapi.Synced)
		s.Pass(10 * time.Second)
		if rec := s.Record("a"); rec.State != c.want {
			t.Errorf("%s: %s", name, rec.Sentence())
		}
	}
}

func TestOnlyAnAppThatBrokeBeforeTheAppGraphWasMadeLetsLaterWavesPass(t *testing.T) {
	for syncEnded, wantSyncs := range map[time.Duration]int{-time.Minute: 1, 0: 0} {
		broken, later := scene.NewApp("a"), scene.NewApp("b")
		broken.Status.Health.Status = argoapi.Degraded
		broken.Status.OperationState.FinishedAt = &metav1.Time{Time: scene.Noon.Add(syncEnded)}
		later.Annotations[v1alpha1.AnnotationSyncWave] = "1"
		s := scene.New(t, "", broken, later)
		scene.Compare(broken, "c1", argoapi.Synced)
		scene.Compare(later, "c1", argoapi.OutOfSync)
		s.Pass(time.Minute)
		if len(s.Operations) != wantSyncs {
			t.Errorf("with a sync that ended %s after the AppGraph was made, the later wave got %d syncs", syncEnded, len(s.Operations))
		}
	}
}

func TestAcceptingADifferenceEndsItsFailureThoughAHealHasRun(t *testing.T) {
	s, app := scene.Syncing(t)
	app.Status.OperationState.Phase = argoapi.PhaseSucceeded
	s.Pass(time.Minute)
	scene.ShowOperation(app, *app.PinnedOperation("uid#0", argoapi.KindHeal, []string{"c1"}), argoapi.PhaseSucceeded)
	s.Pass(time.Minute)
	if rec := s.Record("a"); rec.State != v1alpha1.StateFailed || !strings.Contains(rec.Message, "acceptOutOfSync") {
		t.Fatal(rec.Sentence())
	}
	s.Edit("acceptOutOfSync: true")
	s.Pass(time.Minute)
	if rec := s.Record("a"); rec.State != v1alpha1.StateReleased || rec.Message != "" {
		t.Error(rec.Sentence())
	}
}
