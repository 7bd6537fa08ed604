package rings_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
)

// fleet is a scene whose Argo CD also carries out operations. Each commit changes every app.
type fleet struct {
	*scene.Scene
	head string
	// runs is the commit of each app's workload.
	runs map[string]string
	// lost are the clusters on which every operation fails. onOperation may fail any other.
	lost        map[string]bool
	onOperation func(*argoapi.Application, *argoapi.OperationState)
}

// newFleet takes apps named addon-cluster. Each add-on is a set, and has one folder for all its clusters.
func newFleet(t *testing.T, spec string, names ...string) *fleet {
	f := &fleet{head: "c0", runs: map[string]string{}, lost: map[string]bool{}, onOperation: func(*argoapi.Application, *argoapi.OperationState) {}}
	var apps []*argoapi.Application
	for _, name := range names {
		apps, f.runs[name] = append(apps, newAddOn(name)), "c0"
	}
	f.Scene = scene.New(t, spec, apps...)
	f.run(time.Minute)
	return f
}

func newAddOn(name string) *argoapi.Application {
	addOn, cluster, _ := strings.Cut(name, "-")
	app := scene.NewApp(name)
	app.OwnerReferences = []metav1.OwnerReference{{Kind: "ApplicationSet", Name: addOn}}
	app.Status.ResourceHealthSource = "appTree"
	app.Spec.Source.Path, app.Spec.Destination.Name = addOn, cluster
	app.Status.Sync.ComparedTo = argoapi.ComparedTo{Source: *app.Spec.Source, Destination: app.Spec.Destination}
	return app
}

// add makes an app that has never been synced.
func (f *fleet) add(name string) {
	app := newAddOn(name)
	app.UID, app.Status.OperationState = "new", nil
	f.Applications = append(f.Applications, app)
}

// remove deletes an app with its workload.
func (f *fleet) remove(name string) {
	f.Applications = slices.DeleteFunc(f.Applications, func(app *argoapi.Application) bool { return app.Name == name })
	delete(f.Apps, "argocd/"+name)
	delete(f.runs, name)
}

func (f *fleet) commit(revision string) {
	f.head = revision
	f.run(2 * time.Minute)
}

func (f *fleet) run(duration time.Duration) {
	for range duration / time.Second {
		for _, app := range f.Applications {
			if app.RefreshPending() {
				// Only a test that silences Argo CD leaves a request there.
				continue
			}
			f.operate(app)
			status := argoapi.OutOfSync
			if f.runs[app.Name] == f.head {
				status = argoapi.Synced
			}
			scene.Compare(app, f.head, status)
			app.Status.ReconciledAt = &metav1.Time{Time: f.Now}
		}
		f.Pass(time.Second)
	}
}

func (f *fleet) operate(app *argoapi.Application) {
	operation := app.NewestOperation()
	if !operation.InFlight() {
		return
	}
	operation.Phase, operation.FinishedAt = argoapi.PhaseSucceeded, &metav1.Time{Time: f.Now}
	if f.lost[app.Spec.Destination.Name] {
		operation.Phase, operation.Message = "Failed", "one or more synchronization tasks are not valid"
		return
	}
	f.onOperation(app, operation)
	if operation.Full() && operation.Succeeded() {
		f.runs[app.Name] = operation.Operation.Sync.Revision
	}
}

// want takes what all the workloads run, as "app:commit" in the order of their names.
func (f *fleet) want(runs string) {
	f.Helper()
	if got := fmt.Sprint(f.runs); got != "map["+runs+"]" {
		for _, record := range f.Status.Apps {
			f.Log(record.Sentence())
		}
		f.Fatalf("the workloads run %s, want %s", got, runs)
	}
}

func (f *fleet) wantStalled(parts ...string) {
	f.Helper()
	stalled := f.condition(v1alpha1.ConditionStalled)
	for _, part := range parts {
		if !strings.Contains(stalled.Message, part) {
			f.Errorf("Stalled lacks %q: %s", part, stalled.Message)
		}
	}
}

func (f *fleet) condition(kind string) *metav1.Condition {
	return meta.FindStatusCondition(f.Status.Conditions, kind)
}
