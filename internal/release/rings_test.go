package release

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// A set may write the apps of a later ring long before those of an earlier one.
func TestASetsNewSpecReachesNoLaterRingFirst(t *testing.T) {
	canary, prod := newApp("canary"), newApp("prod")
	for _, app := range []*argoapi.Application{canary, prod} {
		app.Spec.Destination.Name, app.Status.Sync.ComparedTo.Destination.Name = app.Name, app.Name
		app.OwnerReferences = []metav1.OwnerReference{{Kind: "ApplicationSet", Name: "addon"}}
	}
	s := newScene(t, "rings: [{name: canary, apps: {names: [canary]}}, {name: prod, apps: {names: [prod]}}]", canary, prod)
	s.pass(time.Minute)
	bump := func(app *argoapi.Application) {
		app.Spec.Source = &argoapi.Source{RepoURL: "r", Path: "next"}
		app.Status.Sync.ComparedTo.Source = *app.Spec.Source
		compare(app, "c0", argoapi.OutOfSync)
	}
	bump(prod)
	s.pass(20 * time.Second)
	bump(canary)
	s.pass(time.Minute)
	if len(s.operations) != 1 || !canary.LastOperation().InFlight() {
		t.Errorf("%d apps were synced, and the canary says: %s", len(s.operations), s.record("canary").Message)
	}
}

func TestALargeRingGetsAllItsRunsInOneRound(t *testing.T) {
	var apps []*argoapi.Application
	for i := range 501 {
		app := newApp(fmt.Sprint("addon-", i))
		app.Spec.Destination.Name, app.Status.Sync.ComparedTo.Destination.Name = app.Name, app.Name
		apps = append(apps, app)
	}
	s := newScene(t, "rings: [{name: prod, apps: {selector: {}}}]", apps...)
	for _, app := range apps {
		compare(app, "c1", argoapi.OutOfSync)
	}
	for range 100 {
		verdict := s.decide()
		if verdict.Submit != nil {
			if len(verdict.Submit) != 2 {
				t.Errorf("%d runs", len(verdict.Submit))
			}
			return
		}
		for _, write := range verdict.Writes {
			s.write(write)
		}
		s.now = s.now.Add(time.Second)
	}
	t.Error("no run is submitted")
}
