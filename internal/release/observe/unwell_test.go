package observe_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
	"github.com/syncdag/syncdag/internal/release/status"
)

// twoWaves has a before b. Both were synced an hour before the AppGraph was made.
func twoWaves() (a, b *argoapi.Application) {
	a, b = scene.NewApp("a"), scene.NewApp("b")
	b.Annotations[v1alpha1.AnnotationSyncWave] = "1"
	a.Status.OperationState.FinishedAt = &metav1.Time{Time: scene.Noon.Add(-time.Hour)}
	a.Status.ReconciledAt = &metav1.Time{Time: scene.Noon}
	return a, b
}

// endSync has the app's sync succeed, so long ago that no cache can lack it.
func endSync(s *scene.Scene, app *argoapi.Application) {
	app.Status.OperationState.Phase = argoapi.PhaseSucceeded
	s.Pass(2 * time.Minute)
}

func stall(s *scene.Scene) string {
	return meta.FindStatusCondition(s.Status.Conditions, v1alpha1.ConditionStalled).Message
}

func TestOnlyADifferenceThatIsNewWithAnUpdateFailsIt(t *testing.T) {
	for name, c := range map[string]struct {
		before func(*scene.Scene, *argoapi.Application)
		want   v1alpha1.State
	}{
		"it is new": {func(*scene.Scene, *argoapi.Application) {}, v1alpha1.StateFailed},
		"it was there": {func(s *scene.Scene, a *argoapi.Application) {
			scene.Compare(a, "c0", argoapi.OutOfSync)
			s.Pass(time.Hour)
			s.Restart()
		}, v1alpha1.StateReleased},
		"it had just gone": {func(s *scene.Scene, a *argoapi.Application) {
			scene.Compare(a, "c0", argoapi.OutOfSync)
			s.Pass(time.Hour)
			scene.Compare(a, "c0", argoapi.Synced)
			s.Pass(10 * time.Second)
		}, v1alpha1.StateReleased},
		"it had long gone": {func(s *scene.Scene, a *argoapi.Application) {
			scene.Compare(a, "c0", argoapi.OutOfSync)
			s.Pass(time.Hour)
			scene.Compare(a, "c0", argoapi.Synced)
			s.Pass(time.Hour)
		}, v1alpha1.StateFailed},
	} {
		a, b := twoWaves()
		s := scene.New(t, "", a, b)
		c.before(s, a)
		scene.Compare(a, "c1", argoapi.OutOfSync)
		scene.Compare(b, "c1", argoapi.OutOfSync)
		s.Pass(time.Second)
		endSync(s, a)
		if rec := s.Record("a"); rec.State != c.want || (len(s.Operations) == 2) != (c.want == v1alpha1.StateReleased) {
			t.Errorf("%s: after %d syncs, %s", name, len(s.Operations), rec.Sentence())
		}
	}
}

func TestAnAppThatAlwaysDiffersIsNotChangedByEveryCommit(t *testing.T) {
	for _, spec := range []string{"", "acceptOutOfSync: true"} {
		a, b := twoWaves()
		b.Annotations[v1alpha1.AnnotationDependsOn] = "a"
		scene.Compare(a, "c0", argoapi.OutOfSync)
		s := scene.New(t, spec, a, b)
		if s.Pass(time.Minute); !status.IsReady(s.Status) {
			t.Errorf("with %q: %s", spec, s.Record("a").Sentence())
		}
		s.Triggers = nil
		scene.Compare(a, "c1", argoapi.OutOfSync)
		scene.Compare(b, "c1", argoapi.Synced)
		s.Pass(time.Second)
		endSync(s, a)
		if rec := s.Record("a"); len(s.Operations) != 1 || s.Triggers != nil || !slices.Equal(rec.Revisions, []string{"c1"}) {
			t.Errorf("with %q: %d syncs and the notices %v; %s", spec, len(s.Operations), s.Triggers, rec.Sentence())
		}
	}
}

func TestARolloutFromBeforeAdoptionHoldsLaterWavesOnlyForItsTimeout(t *testing.T) {
	a, b := twoWaves()
	a.Status.Health.Status = argoapi.Progressing
	a.Status.OperationState.FinishedAt.Time = scene.Noon.Add(-4 * time.Minute)
	s := scene.New(t, "", a, b)
	scene.Compare(a, "c1", argoapi.Synced)
	scene.Compare(b, "c1", argoapi.OutOfSync)
	if s.Pass(5 * time.Minute); len(s.Operations) != 0 {
		t.Fatal("the later wave was synced while the rollout could still end")
	}
	if s.Pass(2 * time.Minute); len(s.Operations) != 1 || s.Record("a").Failure != nil {
		t.Errorf("after %d syncs, %s", len(s.Operations), s.Record("a").Sentence())
	}
}

// releaseTo has both apps changed, and the sync of a end with a health.
func releaseTo(t *testing.T, health string) (s *scene.Scene, a, b *argoapi.Application) {
	a, b = twoWaves()
	s = scene.New(t, "", a, b)
	scene.Compare(a, "c1", argoapi.OutOfSync)
	scene.Compare(b, "c1", argoapi.OutOfSync)
	s.Pass(time.Second)
	scene.Compare(a, "c1", argoapi.Synced)
	a.Status.Health.Status = health
	endSync(s, a)
	return s, a, b
}

func TestASuspendedJobIsNamedWithTheWayOut(t *testing.T) {
	s, _, _ := releaseTo(t, argoapi.Suspended)
	s.Memory.Diagnosed("argocd/a", "; Job backfill: it is suspended")
	s.Pass(time.Second)
	for _, want := range []string{"Job backfill", "acceptSuspended", "syncdag skip g --app argocd/a"} {
		if !strings.Contains(stall(s), want) {
			t.Errorf("Stalled has %q, which lacks %q", stall(s), want)
		}
	}
}

func TestACommitToAnotherAppGivesAFailedOneNoMoreTime(t *testing.T) {
	s, a, b := releaseTo(t, argoapi.Progressing)
	s.Pass(10 * time.Minute)
	s.Memory.Diagnosed("argocd/a", "; PersistentVolumeClaim data: it is Pending")
	for _, commit := range []string{"c1", "c2", "c3"} {
		scene.Compare(a, commit, argoapi.Synced)
		scene.Compare(b, commit, argoapi.OutOfSync)
		if s.Pass(time.Minute); !strings.Contains(stall(s), "syncdag skip g --app argocd/a") || len(s.Operations) != 1 {
			t.Fatalf("at %s, after %d syncs, Stalled has %q", commit, len(s.Operations), stall(s))
		}
	}
	a.Status.Health.Status = argoapi.Healthy
	if s.Pass(time.Minute); len(s.Operations) != 2 {
		t.Errorf("once it is mended, %s", s.Record("b").Sentence())
	}
}
