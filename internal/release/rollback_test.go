package release

import (
	"fmt"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

func TestARollbackRunsNoHookOfALaterCommitThanItsRelease(t *testing.T) {
	for back, want := range map[int64]string{1: "c2", 2: "c1"} {
		db, web := newApp("db"), newApp("web")
		s := newScene(t, "", db, web)
		// The manifests of db change in c1 and c3. c2 may change its hook.
		for _, step := range []struct {
			commit  string
			changed *argoapi.Application
		}{{"c1", db}, {"c2", web}, {"c3", db}} {
			compare(db, step.commit, argoapi.Synced)
			compare(web, step.commit, argoapi.Synced)
			compare(step.changed, step.commit, argoapi.OutOfSync)
			s.pass(time.Second)
			last := step.changed.Status.OperationState
			last.Phase, last.SyncResult.Resources = argoapi.PhaseSucceeded, []argoapi.ResourceResult{{HookType: "PreSync"}}
			compare(step.changed, step.commit, argoapi.Synced)
			s.pass(time.Minute)
		}
		request := fmt.Sprintf(`{"id":"1","apps":["argocd/db"],"rollback":{"to":%d}}`, s.Status.LastRelease-back)
		s.AppGraph.Annotations = map[string]string{v1alpha1.AnnotationRequest: request}
		s.pass(time.Second)
		if last := db.LastOperation(); !last.Rollback() || last.Operation.Sync.Revision != want {
			t.Errorf("%d releases back is %+v, want %s; %+v", back, last.Operation, want, s.Status.Answer)
		}
	}
}
