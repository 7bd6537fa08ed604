package due

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
)

func TestANullIsAnEditOnlyAfterTheUpgrade(t *testing.T) {
	for _, failed := range []bool{false, true} {
		for _, upgraded := range []bool{false, true} {
			m := newModel(t, rand.New(rand.NewPCG(1, 0)))
			m.reconcile()
			// The app differs, and the stored record leaves it alone.
			app, record := m.Apps["ns/a0"], &m.status.Apps[0]
			if err := app.Spec.Source.UnmarshalJSON([]byte(`{"repoURL":"r","helm":{"valuesObject":{"x":null}}}`)); err != nil {
				t.Fatal(err)
			}
			app.Status.Sync.Status, app.Status.Resources[0].Status = argocd.OutOfSync, argocd.OutOfSync
			record.Spec, _, _ = strings.Cut(app.SpecHash(), "+")
			if failed {
				record.Failure = &v1alpha1.Failure{Target: attempt(app.Revisions(), record.Spec, 0), Final: true}
			}
			m.status.HashesNulls = upgraded
			if _, due := Assess(m.status, m.Facts).Start["ns/a0"]; due != upgraded {
				t.Errorf("failed: %t, stored with nulls: %t, due: %t", failed, upgraded, due)
			}
		}
	}
}

func TestANullIsNotTakenAsReleasedBeforeArgoCDHasComparedIt(t *testing.T) {
	m := newModel(t, rand.New(rand.NewPCG(1, 0)))
	m.reconcile()
	app := m.Apps["ns/a0"]
	if err := app.Spec.Source.UnmarshalJSON([]byte(`{"repoURL":"r","helm":{"valuesObject":{"x":null}}}`)); err != nil {
		t.Fatal(err)
	}
	app.Status.Sync.ComparedTo.Source = *app.Spec.Source
	m.status.Apps[0].Spec, _, _ = strings.Cut(app.SpecHash(), "+")
	if _, due := Assess(m.status, m.Facts).Start["ns/a0"]; !due || !app.StatusIsCurrent() {
		t.Errorf("due: %t, with a status that looks current: %t", due, app.StatusIsCurrent())
	}
}
