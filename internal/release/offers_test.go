package release

import (
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/status"
	"github.com/syncdag/syncdag/internal/view/review"
)

func TestAReleaseThatHasLeftTheGateIsRememberedUntilTheAppPasses(t *testing.T) {
	s := atGate(t, "before: [{template: approve}]")
	app := s.apps[0]
	offer := func(revision string) {
		compare(app, revision, argoapi.OutOfSync)
		s.pass(5 * time.Second)
	}
	if doubt := review.Doubt(*s.record("a")); doubt != "" {
		t.Errorf("with one release, %s", doubt)
	}
	offer("c2")
	// An edit of the gates voids what was on offer.
	s.edit("before: [{template: approve, approvers: {count: 1}}]")
	if record := s.record("a"); len(record.Approval.Offers) != 1 || review.Doubt(*record) == "" {
		t.Fatalf("an answer for c1 could be taken for c2: %+v", record.Approval)
	}
	s.approve("one")
	showOperation(app, *s.operations[0], argoapi.PhaseSucceeded)
	compare(app, "c2", argoapi.Synced)
	s.pass(time.Minute)
	offer("c3")
	if doubt := review.Doubt(*s.record("a")); doubt != "" {
		t.Errorf("once it has passed, %s", doubt)
	}
}

func TestEveryHintToApproveNamesItsRelease(t *testing.T) {
	s := atGate(t, "before: [{template: approve}]")
	const command = "`syncdag approve argocd/a --release 1`"
	appGraph := s.AppGraph.DeepCopy()
	appGraph.Status = s.Status
	for place, hint := range map[string]string{
		"why":                 status.Explain(appGraph, "argocd/a").Remedy,
		"the app's condition": status.WaitOf(appGraph, &appGraph.Status.Apps[0]).Advice.Message,
		"the notification":    s.notices[len(s.notices)-1].Cause,
	} {
		if !strings.Contains(hint, command) {
			t.Errorf("%s lacks %s: %s", place, command, hint)
		}
	}
}
