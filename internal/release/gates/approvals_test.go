package gates_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/scene"
)

const controllerUser = "system:serviceaccount:syncdag:syncdag-controller"

func TestWhatArgoCDVouchesFor(t *testing.T) {
	type answers = []v1alpha1.ApprovalSpec
	inArgoCD := func(user string) v1alpha1.ApprovalSpec {
		return v1alpha1.ApprovalSpec{By: controllerUser, Groups: []string{"system:authenticated"}, ArgoCDUser: user}
	}
	for name, c := range map[string]struct {
		approvers string
		answers   answers
		noPolicy  bool
		// Either the release is approved, or the app's record says why not.
		approved, says string
	}{
		"anyone":              {approvers: "null", answers: answers{inArgoCD("one")}, approved: "one (vouched for by Argo CD)"},
		"anyone, no policy":   {approvers: "null", answers: answers{inArgoCD("one")}, noPolicy: true, approved: "one (claimed)"},
		"a named user":        {approvers: "{users: [one]}", answers: answers{inArgoCD("one")}, approved: "one (vouched for by Argo CD)"},
		"named, no policy":    {approvers: "{users: [one]}", answers: answers{inArgoCD("one")}, noPolicy: true, says: "no name can be proven"},
		"another user":        {approvers: "{users: [one]}", answers: answers{inArgoCD("two")}, says: "two is not among"},
		"a group":             {approvers: "{groups: ['system:authenticated']}", answers: answers{inArgoCD("one")}, says: "no group counts"},
		"the controller":      {approvers: "{users: ['" + controllerUser + "']}", answers: answers{inArgoCD("one")}, says: "one is not among"},
		"not the controller":  {approvers: "null", answers: answers{{By: "two", ArgoCDUser: "one"}}, says: "only the controller can"},
		"two people":          {approvers: "{count: 2}", answers: answers{inArgoCD("one"), inArgoCD("two")}, approved: "one (vouched for by Argo CD) and two (vouched for by Argo CD)"},
		"one person twice":    {approvers: "{count: 2}", answers: answers{inArgoCD("one"), inArgoCD("one")}, says: "one has approved already"},
		"both ways":           {approvers: "{count: 2}", answers: answers{inArgoCD("one"), {By: "one"}}, says: "do not add up"},
		"both ways, 2 names":  {approvers: "{count: 2}", answers: answers{{By: "oidc:one"}, inArgoCD("one")}, says: "do not add up"},
		"both ways, and more": {approvers: "{count: 2}", answers: answers{{By: "one"}, inArgoCD("one"), {By: "two"}}, approved: "one (proven) and two (proven)"},
		"a mark in a name":    {approvers: "null", answers: answers{inArgoCD("two (proven) and one")}, approved: "two (claimed) and one (vouched for by Argo CD)"},
		"marks in a reason": {
			approvers: "null", answers: answers{{By: "one", Reason: "two\n(proven), three (vouched  for by Argo CD)"}},
			approved: "one (proven): two (claimed), three (claimed)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := scene.AtGate(t, "before: [{template: approve, approvers: "+c.approvers+"}]")
			s.ControllerUser = controllerUser
			for _, answer := range c.answers {
				s.Sign(answer, !c.noPolicy)
			}
			rec := s.Record("a")
			if c.approved != "" {
				if got := s.Ledger.Apps["argocd/a"].Attempt.Approved; len(s.Operations) != 1 || got != "approved by "+c.approved {
					t.Errorf("%d syncs, %q", len(s.Operations), got)
				}
			} else if said := rec.Sentence() + rec.Approval.Refusal; s.Operations != nil || !strings.Contains(said, c.says) {
				t.Errorf("%d syncs; %s", len(s.Operations), said)
			}
		})
	}
}

func TestWhoAsked(t *testing.T) {
	for signer, want := range map[string]string{"one": "one (proven)", controllerUser: "one (vouched for by Argo CD)", "two": "one (claimed)", "": "one (claimed)"} {
		w := &model.World{Request: &v1alpha1.Request{By: "one"}}
		w.Snapshot.AppGraph = &v1alpha1.AppGraph{}
		w.Snapshot.AppGraph.Annotations = map[string]string{v1alpha1.AnnotationRequest: "text", v1alpha1.AnnotationSigned: signer + "\ntext"}
		w.Snapshot.Proven, w.Snapshot.ControllerUser = map[string]bool{"text": true}, controllerUser
		if got := w.Asker(); got != want {
			t.Errorf("signed by %q: %s", signer, got)
		}
	}
}

func TestCommitsBetweenTwoApprovalsDoNotLoseTheFirst(t *testing.T) {
	const gate = "{template: approve, approvers: {count: 2}}"
	for name, c := range map[string]struct {
		gates string
		// earlier is how many approve gates come first.
		earlier, commits int
		rejectsNewest    bool
	}{
		"one commit":                {gates: gate, commits: 1},
		"more than are on offer":    {gates: gate, commits: 25},
		"after a soak":              {gates: "{template: soak, parameters: {duration: 1s}}, " + gate, commits: 1},
		"at a second approve gate":  {gates: "{template: approve}, " + gate, earlier: 1, commits: 1},
		"a commit that is rejected": {gates: gate, commits: 1, rejectsNewest: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := scene.AtGate(t, "before: ["+c.gates+"]")
			commit := func(revision string) {
				scene.Compare(s.Applications[0], revision, argoapi.OutOfSync)
				s.Pass(time.Minute)
			}
			// Its approvers have been told of c1, which alone would keep that on offer.
			commit("meant")
			for range c.earlier {
				s.Sign(v1alpha1.ApprovalSpec{By: "three"}, true)
			}
			meant := s.Record("a").Approval
			s.Sign(v1alpha1.ApprovalSpec{By: "one"}, true)
			for i := range c.commits {
				commit(fmt.Sprint("later", i))
			}
			if said := s.Record("a").Sentence(); !strings.Contains(said, "one has approved") {
				t.Errorf("it does not tell of the first: %s", said)
			}
			if c.rejectsNewest {
				s.Sign(v1alpha1.ApprovalSpec{By: "three", Reject: true}, true)
			}
			s.Sign(v1alpha1.ApprovalSpec{By: "two", Release: meant.Release, Revisions: meant.AskedFor}, true)
			s.Pass(time.Minute)
			if len(s.Operations) != 1 || s.Operations[0].Sync.Revision != "meant" {
				t.Errorf("%d syncs; %s; %+v", len(s.Operations), s.Record("a").Sentence(), s.Record("a").Approval)
			}
		})
	}
}

func TestAnEditOfItsGatesVoidsAWaitingApproval(t *testing.T) {
	s := scene.AtGate(t, "before: [{template: approve, approvers: {count: 3}}]")
	s.Sign(v1alpha1.ApprovalSpec{By: "one"}, true)
	s.Edit("before: [{template: approve, approvers: {count: 2}}]")
	s.Sign(v1alpha1.ApprovalSpec{By: "two"}, true)
	if said := s.Record("a").Sentence(); s.Operations != nil || strings.Contains(said, "one has approved") {
		t.Errorf("%d syncs; %s", len(s.Operations), said)
	}
}
