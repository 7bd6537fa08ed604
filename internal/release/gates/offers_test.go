package gates_test

import (
	"testing"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
	"github.com/syncdag/syncdag/internal/view/review"
)

func TestAReleaseThatHasLeftTheGateIsRememberedUntilTheAppPasses(t *testing.T) {
	s := scene.AtGate(t, "before: [{template: approve}]")
	app := s.Applications[0]
	offer := func(revision string) {
		scene.Compare(app, revision, argoapi.OutOfSync)
		s.Pass(5 * time.Second)
	}
	if doubt := review.Doubt(*s.Record("a")); doubt != "" {
		t.Errorf("with one release, %s", doubt)
	}
	offer("c2")
	// An edit of the gates voids what was on offer.
	s.Edit("before: [{template: approve, approvers: {count: 1}}]")
	if rec := s.Record("a"); len(rec.Approval.Offers) != 1 || review.Doubt(*rec) == "" {
		t.Fatalf("an answer for c1 could be taken for c2: %+v", rec.Approval)
	}
	s.Approve("one")
	scene.ShowOperation(app, *s.Operations[0], argoapi.PhaseSucceeded)
	scene.Compare(app, "c2", argoapi.Synced)
	s.Pass(time.Minute)
	offer("c3")
	if doubt := review.Doubt(*s.Record("a")); doubt != "" {
		t.Errorf("once it has passed, %s", doubt)
	}
}
