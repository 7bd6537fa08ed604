package gates_test

import (
	"slices"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
)

func TestAHotfixThatNobodyAnswersKeepsNoApprovalFromShipping(t *testing.T) {
	s := scene.NewShop(t, scene.GatedProd)
	prodRuns := func(commit int) bool {
		return slices.Equal(s.Named("prod").LastOperation().Revisions(), []string{scene.CommitID(commit)})
	}
	usual, freeze := s.Project, argoapi.Window{Kind: "deny", Schedule: "* * * * *", Duration: "1h", Applications: []string{"prod"}, ManualSync: true}
	s.Project = func(*argoapi.Application) *argoapi.AppProject {
		return &argoapi.AppProject{Spec: argoapi.ProjectSpec{SyncWindows: []argoapi.Window{freeze}}}
	}
	s.Push("prod")
	s.ApproveAsTold(s.Notices[len(s.Notices)-1])
	s.Push("prod")
	s.Request(v1alpha1.Request{ID: "hotfix", Apps: []string{"argocd/prod"}, IgnoreDependencies: true, IgnoreWindow: true, Reason: "INC-42"})
	if prod := s.Record("prod"); !prodRuns(0) || !prod.AwaitsApproval() || prod.Approval.Hotfix == nil {
		t.Fatalf("in the freeze prod %s", prod.Message)
	}
	s.Project = usual
	s.Settle()
	if prod := s.Record("prod"); !prodRuns(1) || !prod.AwaitsApproval() {
		t.Errorf("after the freeze prod %s", prod.Message)
	}
}
