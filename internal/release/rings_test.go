package release

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/internal/argoapi"
)

func newAppOnItsOwnCluster(name string) *argoapi.Application {
	app := newApp(name)
	app.Spec.Destination.Name, app.Status.Sync.ComparedTo.Destination.Name = name, name
	return app
}

// A set may write the apps of a later ring long before those of an earlier one.
func TestASetsNewSpecReachesNoLaterRingFirst(t *testing.T) {
	canary, prod := newAppOnItsOwnCluster("canary"), newAppOnItsOwnCluster("prod")
	for _, app := range []*argoapi.Application{canary, prod} {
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
		apps = append(apps, newAppOnItsOwnCluster(fmt.Sprint("addon-", i)))
	}
	s := newScene(t, "rings: [{name: prod, apps: {selector: {}}}]", apps...)
	for _, app := range apps {
		compare(app, "c1", argoapi.OutOfSync)
	}
	for range 100 {
		result := s.decide()
		if result.Runs.Submit != nil {
			if len(result.Runs.Submit) != 2 {
				t.Errorf("%d runs", len(result.Runs.Submit))
			}
			return
		}
		for _, write := range result.Writes {
			s.write(write)
		}
		s.now = s.now.Add(time.Second)
	}
	t.Error("no run is submitted")
}

func TestARingCountsTheClustersThatHaveTheReleaseWhichItNames(t *testing.T) {
	app := newAppOnItsOwnCluster("addon")
	s := newScene(t, "rings: [{name: prod, apps: {names: [addon]}}]", app)
	s.pass(time.Minute)
	compare(app, "c1", argoapi.OutOfSync)
	for range 100 {
		for _, write := range s.decide().Writes {
			s.write(write)
		}
		if message := s.Status.Record("ring:prod").Message; strings.HasPrefix(message, "has release 2") {
			if !strings.Contains(message, "on 0 of 1 cluster") {
				t.Errorf("before any sync, the ring %s", message)
			}
			return
		}
		s.now = s.now.Add(time.Second)
	}
	t.Errorf("the ring gives no second release: %s", s.Status.Record("ring:prod").Message)
}
