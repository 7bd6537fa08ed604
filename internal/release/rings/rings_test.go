package rings_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
)

// A set may write the apps of a later ring long before those of an earlier one.
func TestASetsNewSpecReachesNoLaterRingFirst(t *testing.T) {
	canary, prod := scene.NewAppOnItsOwnCluster("canary"), scene.NewAppOnItsOwnCluster("prod")
	for _, app := range []*argoapi.Application{canary, prod} {
		app.OwnerReferences = []metav1.OwnerReference{{Kind: "ApplicationSet", Name: "addon"}}
	}
	s := scene.New(t, "rings: [{name: canary, apps: {names: [canary]}}, {name: prod, apps: {names: [prod]}}]", canary, prod)
	s.Pass(time.Minute)
	bump := func(app *argoapi.Application) {
		app.Spec.Source = &argoapi.Source{RepoURL: "r", Path: "next"}
		app.Status.Sync.ComparedTo.Source = *app.Spec.Source
		scene.Compare(app, "c0", argoapi.OutOfSync)
	}
	bump(prod)
	s.Pass(20 * time.Second)
	bump(canary)
	s.Pass(time.Minute)
	if len(s.Operations) != 1 || !canary.LastOperation().InFlight() {
		t.Errorf("%d apps were synced, and the canary says: %s", len(s.Operations), s.Record("canary").Message)
	}
}

func TestARingCountsTheClustersThatHaveTheReleaseWhichItNames(t *testing.T) {
	app := scene.NewAppOnItsOwnCluster("addon")
	s := scene.New(t, "rings: [{name: prod, apps: {names: [addon]}}]", app)
	s.Pass(time.Minute)
	scene.Compare(app, "c1", argoapi.OutOfSync)
	for range 100 {
		for _, write := range s.Decide().Writes {
			s.Write(write)
		}
		if message := s.Status.Record("ring:prod").Message; strings.HasPrefix(message, "has release 2") {
			if !strings.Contains(message, "on 0 of 1 cluster") {
				t.Errorf("before any sync, the ring %s", message)
			}
			return
		}
		s.Now = s.Now.Add(time.Second)
	}
	t.Errorf("the ring gives no second release: %s", s.Status.Record("ring:prod").Message)
}
