package rollback_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
)

func TestARollbackTakesNoReleasePastItsGate(t *testing.T) {
	scene.ForAppsAndRings(t, func(t *testing.T, s *scene.Shop) {
		prod := s.Named("prod")
		s.Push("staging", "prod")
		for _, revision := range []string{scene.CommitID(1), scene.CommitID(1)[:7], prod.Spec.Source.TargetRevision, "v1.4.2", "refs/heads/main"} {
			refused := s.Request(v1alpha1.Request{ID: "to" + revision, Apps: []string{prod.ID()}, Revisions: []string{revision}})
			if !strings.Contains(refused, "no release past its gates") || prod.LastOperation().Revisions()[0] != scene.CommitID(0) {
				t.Errorf("to %q: %q", revision, refused)
			}
		}
	})
}

func TestARollbackRunsNoHookOfALaterCommitThanItsRelease(t *testing.T) {
	for back, want := range map[int64]string{1: "c2", 2: "c1"} {
		db, web := scene.NewApp("db"), scene.NewApp("web")
		s := scene.New(t, "", db, web)
		// The manifests of db change in c1 and c3. c2 may change its hook.
		for _, step := range []struct {
			commit  string
			changed *argoapi.Application
		}{{"c1", db}, {"c2", web}, {"c3", db}} {
			scene.Compare(db, step.commit, argoapi.Synced)
			scene.Compare(web, step.commit, argoapi.Synced)
			scene.Compare(step.changed, step.commit, argoapi.OutOfSync)
			s.Pass(time.Second)
			last := step.changed.Status.OperationState
			last.Phase, last.SyncResult.Resources = argoapi.PhaseSucceeded, []argoapi.ResourceResult{{HookType: "PreSync"}}
			scene.Compare(step.changed, step.commit, argoapi.Synced)
			s.Pass(time.Minute)
		}
		request := fmt.Sprintf(`{"id":"1","apps":["argocd/db"],"rollback":{"to":%d}}`, s.Status.LastRelease-back)
		s.AppGraph.Annotations = map[string]string{v1alpha1.AnnotationRequest: request}
		s.Pass(time.Second)
		if last := db.LastOperation(); !last.Rollback() || last.Operation.Sync.Revision != want {
			t.Errorf("%d releases back is %+v, want %s; %+v", back, last.Operation, want, s.Status.Answer)
		}
	}
}

func TestASecondRollbackTakesNoReleasePastItsGateEither(t *testing.T) {
	scene.ForAppsAndRings(t, func(t *testing.T, s *scene.Shop) {
		prod := s.Named("prod")
		s.Push("staging", "prod")
		if refused := s.Request(v1alpha1.Request{ID: "back", Apps: []string{prod.ID()}, Revisions: []string{scene.CommitID(0)}}); refused != "" || !s.Record("prod").RolledBack {
			t.Fatalf("%q; %+v", refused, s.Record("prod"))
		}
		refused := s.Request(v1alpha1.Request{ID: "on", Apps: []string{prod.ID()}, Revisions: []string{scene.CommitID(1)}})
		if !strings.Contains(refused, "no release past its gates") {
			t.Errorf("got %q", refused)
		}
	})
}

func TestARollbackTakesATagWhileNothingWaitsAtAGate(t *testing.T) {
	s := scene.NewShop(t, scene.GatedProd)
	if refused := s.Request(v1alpha1.Request{ID: "1", Apps: []string{"argocd/prod"}, Revisions: []string{"v1.4.2"}}); refused != "" || !s.Named("prod").LastOperation().Rollback() {
		t.Errorf("got %q", refused)
	}
}

func TestARollbackToATagIsProbedAtItsCommit(t *testing.T) {
	s := scene.NewShop(t, "")
	s.Push("prod")
	s.Send(v1alpha1.Request{ID: "1", Apps: []string{"argocd/prod"}, Revisions: []string{"v1"}})
	s.Pass(time.Second)
	prod := s.Named("prod")
	last := prod.Status.OperationState
	last.Phase, last.SyncResult.Revision = argoapi.PhaseSucceeded, scene.CommitID(0)
	scene.Compare(prod, scene.CommitID(1), argoapi.OutOfSync)
	s.Pass(time.Millisecond)
	if running := s.Observe().Nodes[prod.ID()].Running(); !slices.Equal(running.Revisions, []string{scene.CommitID(0)}) {
		t.Errorf("it runs %v", running)
	}
	s.Pass(time.Minute)
	if rec := s.Record("prod"); rec.Rollback != v1alpha1.RollbackSucceeded {
		t.Error(rec.Sentence())
	}
}
