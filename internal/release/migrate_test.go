package release

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

func TestAnUpgradeSyncsNothingThatWasLeftAlone(t *testing.T) {
	for name, c := range map[string]struct {
		stored func(*v1alpha1.AppStatus)
		want   v1alpha1.State
	}{
		"a failure": {func(record *v1alpha1.AppStatus) {
			record.Failure = &v1alpha1.Failure{Target: argoapi.Hash(record.Spec, "0", "c1"), Tried: true}
		}, v1alpha1.StateFailed},
		"a rejection or a stop": {func(record *v1alpha1.AppStatus) {
			record.Failure = &v1alpha1.Failure{Target: argoapi.Hash(record.Spec, "0", "c1"), Final: true}
		}, v1alpha1.StateFailed},
		"a rollback": {func(record *v1alpha1.AppStatus) { record.RolledBack = true }, v1alpha1.StateSuspended},
	} {
		t.Run(name, func(t *testing.T) {
			app, other := newApp("a"), newApp("b")
			s := newScene(t, "", app, other)
			s.downgrade()
			compare(app, "c1", argoapi.OutOfSync)
			c.stored(s.record("a"))
			// Another app's work makes the first release.
			compare(other, "c1", argoapi.OutOfSync)
			s.pass(time.Minute)
			if record := s.record("a"); len(s.operations) != 1 || record.State != c.want {
				t.Errorf("%d syncs; %s", len(s.operations), record.Sentence())
			}
		})
	}
}

func TestANullIsAnEditOnlyAfterTheUpgrade(t *testing.T) {
	for _, hashesNulls := range []bool{false, true} {
		app := newApp("a")
		s := newScene(t, "", app)
		s.downgrade()
		// The app differs, and the stored record leaves it alone.
		setSource(t, app, `{"repoURL":"r","path":"a","helm":{"valuesObject":{"x":null}}}`)
		compare(app, "c0", argoapi.OutOfSync)
		s.record("a").Spec, s.Status.HashesNulls = argoapi.WithoutNulls(app.SpecHash()), hashesNulls
		s.pass(time.Minute)
		if synced := s.operations != nil; synced != hashesNulls {
			t.Errorf("stored with nulls: %t, synced: %t", hashesNulls, synced)
		}
	}
}

func TestAnEarlierOfferOutlastsTheUpgrade(t *testing.T) {
	staging, prod := newApp("staging"), newApp("prod")
	prod.Annotations[v1alpha1.AnnotationSyncWave] = "1"
	compare(staging, "c2", argoapi.Synced)
	s := newScene(t, "overrides: [{apps: {names: [prod]}, before: [{template: approve}]}]", staging, prod)
	s.downgrade()
	compare(prod, "c2", argoapi.OutOfSync)
	spec := prod.SpecHash()
	s.record("prod").Approval = &v1alpha1.Asking{AskedFor: []string{"c2"}, Offers: []v1alpha1.Offer{{Revisions: []string{"c1"}, Spec: spec}, {Revisions: []string{"c2"}, Spec: spec}}}
	s.pass(time.Minute)
	asking := s.record("prod").Approval
	if s.operations != nil || len(asking.Offers) != 2 || asking.AskedFor[0] != "c2" {
		t.Fatalf("%d syncs; %+v", len(s.operations), asking)
	}
	s.Approvals = []v1alpha1.Approval{{ObjectMeta: metav1.ObjectMeta{Name: "one"}, Spec: v1alpha1.ApprovalSpec{
		App: prod.ID(), Release: asking.Offers[0].Release, Revisions: []string{"c1"}, Question: asking.Question,
	}}}
	s.pass(time.Minute)
	if len(s.operations) != 1 || s.operations[0].Sync.Revision != "c1" {
		t.Errorf("%d syncs; %s", len(s.operations), s.record("prod").Sentence())
	}
}
