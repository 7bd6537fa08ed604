package gates_test

import (
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	"github.com/syncdag/syncdag/internal/release/scene"
	"github.com/syncdag/syncdag/internal/store/history"
)

func TestTheRejectionOfAnEarlierReleaseIsInItsHistory(t *testing.T) {
	s := scene.AtGate(t, "before: [{template: approve}]")
	earlier := s.Record("a").Approval.Release
	scene.Compare(s.Applications[0], "c2", argoapi.OutOfSync)
	s.Pass(5 * time.Second)
	s.Approvals = []v1alpha1.Approval{{Spec: v1alpha1.ApprovalSpec{
		App: "argocd/a", Release: earlier, Revisions: []string{"c1"}, Question: s.Record("a").Approval.Question, By: "one", Reject: true, Reason: "INC-1",
	}}}
	s.Approvals[0].Name = "rejection"

	store := history.Store{Client: fake.NewClientBuilder().WithScheme(kube.Scheme()).Build(), AppGraph: s.AppGraph}
	// The second round still sees the Approval, as after a crash.
	for range 2 {
		for _, rejection := range s.Decide().Rejections {
			if err := store.AddRejection(t.Context(), rejection, s.Now); err != nil {
				t.Fatal(err)
			}
		}
	}
	runs, err := store.All(t.Context())
	if err != nil || len(runs) != 1 || runs[0].Release != earlier || runs[0].Outcome != v1alpha1.OutcomeFailed {
		t.Fatalf("the history has %+v, want one failure of release %d: %v", runs, earlier, err)
	}
	if message := runs[0].Apps[0].Message; !strings.Contains(message, "rejected by one") || !strings.Contains(message, "INC-1") {
		t.Errorf("it says %q", message)
	}
	if rec := s.Record("a"); !rec.AwaitsApproval() || rec.Approval.Release == earlier {
		t.Errorf("the later release has left the gate: %s", rec.Sentence())
	}
}
