package release_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
)

func TestAnUpgradeSyncsNothingThatWasLeftAlone(t *testing.T) {
	for name, c := range map[string]struct {
		stored func(*v1alpha1.AppStatus)
		want   v1alpha1.State
	}{
		"a failure": {func(rec *v1alpha1.AppStatus) {
			rec.Failure = &v1alpha1.Failure{Target: argoapi.Hash(rec.Spec, "0", "c1"), Tried: true}
		}, v1alpha1.StateFailed},
		"a rejection or a stop": {func(rec *v1alpha1.AppStatus) {
			rec.Failure = &v1alpha1.Failure{Target: argoapi.Hash(rec.Spec, "0", "c1"), Final: true}
		}, v1alpha1.StateFailed},
		"a rollback": {func(rec *v1alpha1.AppStatus) { rec.RolledBack = true }, v1alpha1.StateSuspended},
	} {
		t.Run(name, func(t *testing.T) {
			app, other := scene.NewApp("a"), scene.NewApp("b")
			s := scene.New(t, "", app, other)
			s.Downgrade()
			scene.Compare(app, "c1", argoapi.OutOfSync)
			c.stored(s.Record("a"))
			// Another app's work makes the first release.
			scene.Compare(other, "c1", argoapi.OutOfSync)
			s.Pass(time.Minute)
			if rec := s.Record("a"); len(s.Operations) != 1 || rec.State != c.want {
				t.Errorf("%d syncs; %s", len(s.Operations), rec.Sentence())
			}
		})
	}
}

func TestANullIsAnEditOnlyAfterTheUpgrade(t *testing.T) {
	for _, hashesNulls := range []bool{false, true} {
		app := scene.NewApp("a")
		s := scene.New(t, "", app)
		s.Downgrade()
		// The app differs, and the stored record leaves it alone.
		scene.SetSource(t, app, `{"repoURL":"r","path":"a","helm":{"valuesObject":{"x":null}}}`)
		scene.Compare(app, "c0", argoapi.OutOfSync)
		s.Record("a").Spec, s.Status.HashesNulls = argoapi.WithoutNulls(app.SpecHash()), hashesNulls
		s.Pass(time.Minute)
		if synced := s.Operations != nil; synced != hashesNulls {
			t.Errorf("stored with nulls: %t, synced: %t", hashesNulls, synced)
		}
	}
}

func TestAnEarlierOfferOutlastsTheUpgrade(t *testing.T) {
	staging, prod := scene.NewApp("staging"), scene.NewApp("prod")
	prod.Annotations[v1alpha1.AnnotationSyncWave] = "1"
	scene.Compare(staging, "c2", argoapi.Synced)
	s := scene.New(t, "overrides: [{apps: {names: [prod]}, before: [{template: approve}]}]", staging, prod)
	s.Downgrade()
	scene.Compare(prod, "c2", argoapi.OutOfSync)
	spec := prod.SpecHash()
	s.Record("prod").Approval = &v1alpha1.Asking{AskedFor: []string{"c2"}, Offers: []v1alpha1.Offer{{Revisions: []string{"c1"}, Spec: spec}, {Revisions: []string{"c2"}, Spec: spec}}}
	s.Pass(time.Minute)
	asking := s.Record("prod").Approval
	if s.Operations != nil || len(asking.Offers) != 2 || asking.AskedFor[0] != "c2" {
		t.Fatalf("%d syncs; %+v", len(s.Operations), asking)
	}
	s.Approvals = []v1alpha1.Approval{{ObjectMeta: metav1.ObjectMeta{Name: "one"}, Spec: v1alpha1.ApprovalSpec{
		App: prod.ID(), Release: asking.Offers[0].Release, Revisions: []string{"c1"}, Question: asking.Question,
	}}}
	s.Pass(time.Minute)
	if len(s.Operations) != 1 || s.Operations[0].Sync.Revision != "c1" {
		t.Errorf("%d syncs; %s", len(s.Operations), s.Record("prod").Sentence())
	}
}
