package status_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
)

func TestEachReleaseThatStartsHasAnEnd(t *testing.T) {
	s := scene.NewShop(t, scene.StagingThenProd)
	s.Push("staging", "prod")
	s.WantTold("a release", "on-started 1", "on-complete 1")
	s.Push()
	s.WantTold("a README")
	s.Failing = "prod"
	s.Push("staging", "prod")
	s.WantTold("a failure", "on-started 3", "on-failed 3")
	s.Failing = ""
	s.Push("prod")
	s.WantTold("its fix", "on-started 4", "on-complete 4")

	s = scene.NewShop(t, scene.GatedProd)
	s.Push("staging", "prod")
	s.Restart()
	s.Push("staging", "prod")
	s.ApproveAsTold(s.WantTold("two releases", "on-started 1", "on-approval-needed 1", "on-started 2", "on-approval-needed 2")[3])
	s.WantTold("the second is approved", "on-superseded 1", "on-complete 2")
}

func TestAReleaseIsNotCompleteWhileAnAppCannotBeRendered(t *testing.T) {
	s := scene.NewShop(t, scene.StagingThenProd)
	prod := s.Named("prod")
	prod.Status.Conditions = []argoapi.Condition{{Type: "ComparisonError", Message: "Failed to load target state"}}
	s.Push("staging")
	s.WantTold("a commit that breaks prod", "on-stalled 1", "on-started 1")
	prod.Status.Conditions = nil
	s.Push("prod")
	s.WantTold("its fix", "on-started 2", "on-superseded 1", "on-complete 2")
}

func TestAReleaseIsCompleteWithoutAnAppThatIsKeptManual(t *testing.T) {
	s := scene.NewShop(t, "keepManual: true, overrides: [{apps: {names: [staging]}, trigger: Changes}]")
	s.Push("staging", "prod")
	s.WantTold("a commit for both", "on-started 1", "on-complete 1")
}

func TestARollbackIsOneMessage(t *testing.T) {
	for failing, want := range map[string]string{"": "Rolled back with it: argocd/prod", "prod": "argocd/prod failed to be rolled back"} {
		s := scene.NewShop(t, scene.StagingThenProd)
		s.Push("staging", "prod")
		s.Push()
		s.WantTold("a release and a README", "on-started 1", "on-complete 1")
		s.Failing = failing
		s.Request(v1alpha1.Request{ID: "back", Rollback: &v1alpha1.Rollback{}})
		s.Restart()
		s.Push()
		if cause := s.WantTold("a rollback of two apps", "on-rolled-back 1")[0].Cause; !strings.Contains(cause, want) || !strings.Contains(cause, "argocd/staging") {
			t.Error(cause)
		}
	}
}

func TestARollbackToARevisionIsToldAndWaitsForNoOtherApp(t *testing.T) {
	s := scene.NewShop(t, scene.StagingThenProd)
	s.Push("staging", "prod")
	s.WantTold("a release", "on-started 1", "on-complete 1")
	for _, app := range []string{"argocd/staging", "argocd/prod"} {
		if refused := s.Request(v1alpha1.Request{ID: app, Apps: []string{app}, Revisions: []string{scene.CommitID(0)}}); refused != "" {
			t.Fatal(refused)
		}
		s.WantTold(app, "on-rolled-back 1")
		if !meta.IsStatusConditionTrue(s.Status.Conditions, v1alpha1.ConditionStalled) {
			t.Errorf("%+v", s.Status.Conditions)
		}
	}
}
