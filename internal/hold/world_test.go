package hold

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/ordertest"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// world is a cluster as `syncdag init` leaves it: root manages the project, staging and prod. A commit waits at the gate of prod.
type world struct {
	*testing.T
	Snapshot
	project *argoapi.AppProject
	refused bool
	now     time.Time
	// upkeep is the last pass's.
	upkeep     Upkeep
	operations []release.AppWrite
}

const gatedProd = "overrides: [{apps: {names: [prod]}, before: [{template: approve}]}]"

func newWorld(t *testing.T) *world {
	w := &world{T: t, project: &argoapi.AppProject{}, now: time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)}
	w.project.Namespace, w.project.Name = "argocd", "default"
	w.Projects, w.Watched = []*argoapi.AppProject{w.project}, []string{"argocd", "team"}
	w.AppGraph = &v1alpha1.AppGraph{}
	w.AppGraph.Namespace, w.AppGraph.Name = "argocd", "g"
	w.add("root; staging wave=0; prod wave=1 role=prod")
	w.list("root", "AppProject default", "Application staging", "Application prod")
	w.app("prod").Status.Sync.Status = argoapi.OutOfSync
	w.edit("parents: [root], hold: {}, " + gatedProd)
	return w
}

// add takes ordertest's description. The apps are automated, and have been synced.
func (w *world) add(description string) {
	for _, app := range ordertest.Input(description).Apps {
		source := argoapi.Source{RepoURL: "repo", Path: app.Name}
		app.Spec.Source, app.Spec.SyncPolicy = &source, &argoapi.SyncPolicy{Automated: &argoapi.Automated{Prune: true, SelfHeal: true}}
		app.Status = argoapi.Status{
			ControllerNamespace: "argocd", History: []argoapi.Deployment{{}}, Health: argoapi.Health{Status: argoapi.Healthy},
			Sync: argoapi.SyncStatus{Status: argoapi.Synced, Revision: "one", ComparedTo: argoapi.ComparedTo{Source: source}},
		}
		w.Apps = append(w.Apps, app)
	}
}

func (w *world) index(name string) int {
	return slices.IndexFunc(w.Apps, func(app ordering.App) bool { return app.ID() == argoapi.Qualify(name, "argocd") })
}

func (w *world) app(name string) *argoapi.Application { return w.Apps[w.index(name)].Application }

func (w *world) delete(name string) { w.Apps = slices.Delete(w.Apps, w.index(name), w.index(name)+1) }

// list adds resources, each "Kind name", to an app's.
func (w *world) list(parent string, resources ...string) {
	for _, resource := range resources {
		kind, name, _ := strings.Cut(resource, " ")
		group := argoapi.GroupVersion.Group
		if kind == "AppGraph" {
			group = v1alpha1.GroupVersion.Group
		}
		listed := argoapi.Resource{ResourceRef: argoapi.ResourceRef{Group: group, Kind: kind, Namespace: "argocd", Name: name}, Status: argoapi.Synced}
		w.app(parent).Status.Resources = append(w.app(parent).Status.Resources, listed)
	}
}

// resource is one of the root's.
func (w *world) resource(name string) *argoapi.Resource {
	resources := w.app("root").Status.Resources
	return &resources[slices.IndexFunc(resources, func(r argoapi.Resource) bool { return r.Name == name })]
}

func (w *world) leave(child string) {
	w.resource(child).Status, w.resource(child).RequiresPruning = argoapi.OutOfSync, true
}

func (w *world) edit(spec string) {
	w.AppGraph.Spec = ordertest.Rules(w.T, spec).Spec
	w.AppGraph.Generation++
}

func (w *world) addWindow(kind string, apps ...string) *argoapi.Window {
	w.project.Spec.SyncWindows = slices.Insert(w.project.Spec.SyncWindows, 0, argoapi.Window{Kind: kind, Schedule: "* * * * *", Duration: "1h", Applications: apps})
	return &w.project.Spec.SyncWindows[0]
}

// applyWindowsFromGit does what the root's sync of a project with syncWindows does.
func (w *world) applyWindowsFromGit() {
	w.project.Spec.SyncWindows = nil
	w.addWindow("deny", "other")
	w.project.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: `{"spec":{"syncWindows":[{"kind":"deny"}]}}`}
}

// pass does what the controller does, with the real core to keep the records.
func (w *world) pass() {
	snapshot := model.Snapshot{AppGraph: w.AppGraph, State: record.Open(w.Status), Project: w.Project, Apps: map[string]*argoapi.Application{}, Refusal: "a typo"}
	w.Order = nil
	if !w.refused {
		w.Order, _ = ordering.NewOrder(w.Input, ordering.StoredRules(w.AppGraph))
		snapshot.Layout, snapshot.Refusal = model.NewLayout(w.Order), ""
	}
	for _, app := range w.Apps {
		snapshot.Apps[app.ID()] = app.Application
	}
	w.upkeep = Maintain(w.Snapshot, w.now)
	for _, change := range w.upkeep.Changes {
		others := slices.DeleteFunc(change.Project.Spec.SyncWindows, func(window argoapi.Window) bool { return window.HoldOwner() != "" })
		change.Project.Spec.SyncWindows = append(others, change.Windows...)
	}
	snapshot.Hold = w.upkeep.Report(PolicyWorks)
	result := release.Decide(snapshot, w.now)
	w.Status, w.operations = result.Stored(), result.LateWrites
}

// settle makes passes until the windows need no change, and returns all the apps that were freed.
func (w *world) settle() (freed []string) {
	w.Helper()
	for range 3 {
		w.pass()
		freed = append(freed, w.upkeep.Freed...)
	}
	if w.upkeep.Changes != nil {
		w.Errorf("the windows never come to rest: %+v", w.upkeep.Changes)
	}
	return freed
}

// windows lists the apps of each of the hold's windows.
func (w *world) windows() string {
	var lists []string
	for _, window := range w.project.Spec.SyncWindows {
		if window.Maintained() {
			lists = append(lists, strings.Join(window.Applications[2:], " "))
		}
	}
	return strings.Join(lists, " | ")
}

func (w *world) status() v1alpha1.HoldStatus {
	if w.Status.Hold == nil {
		return v1alpha1.HoldStatus{}
	}
	return *w.Status.Hold
}

func (w *world) want(what, got, want string) {
	w.Helper()
	if got != want {
		w.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func names(ids []string) string { return strings.ReplaceAll(strings.Join(ids, " "), "argocd/", "") }
