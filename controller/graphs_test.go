package controller

import (
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	"github.com/syncdag/syncdag/internal/hold"
	"github.com/syncdag/syncdag/internal/order/ordertest"
	"github.com/syncdag/syncdag/internal/release/status"
)

// fixture is the reconciler on an API server in memory. That has a project, and in the AppGraph's namespace the automated app prod.
type fixture struct {
	*testing.T
	client.Client
	reconciler *Reconciler
	appGraph   *v1alpha1.AppGraph
	prod       *argoapi.Application
}

func newFixture(t *testing.T, namespace, spec string) *fixture {
	f := &fixture{T: t, prod: ordertest.Input(namespace + "/prod").Apps[0].Application}
	f.appGraph = &v1alpha1.AppGraph{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "g", UID: "uid"}, Spec: ordertest.Rules(t, "parents: [prod], "+spec).Spec}
	source := argoapi.Source{RepoURL: "repo"}
	f.prod.Spec.Source, f.prod.Spec.SyncPolicy = &source, &argoapi.SyncPolicy{Automated: &argoapi.Automated{}}
	f.prod.Status = argoapi.Status{ControllerNamespace: "argocd", History: []argoapi.Deployment{{}}, Health: argoapi.Health{Status: argoapi.Healthy},
		Sync: argoapi.SyncStatus{Status: argoapi.Synced, Revision: "one", ComparedTo: argoapi.ComparedTo{Source: source}}}
	api := fake.NewClientBuilder().WithScheme(kube.Scheme()).WithStatusSubresource(f.appGraph).
		WithObjects(f.appGraph, f.prod, &argoapi.AppProject{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: "default"}}).
		WithIndex(&v1alpha1.AppGraph{}, "metadata.name", func(o client.Object) []string { return []string{o.GetName()} }).Build()
	options := Options{AppNamespaces: []string{"argocd", "team"}, WorkflowNamespaces: []string{"syncdag"}}
	environment := Environment{Cached: api, Direct: api, Events: record.NewFakeRecorder(100), Now: time.Now, AtOnce: 1, Notify: func(*v1alpha1.AppGraph, status.Notice) {}}
	f.Client, f.reconciler = api, NewReconciler(options, environment)
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// reconcile reports whether the AppGraph still exists.
func (f *fixture) reconcile() (exists bool) {
	f.Helper()
	key := client.ObjectKeyFromObject(f.appGraph)
	_, err := f.reconciler.Reconcile(f.Context(), reconcile.Request{NamespacedName: key})
	f.must(err)
	f.appGraph = &v1alpha1.AppGraph{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	return !apierrors.IsNotFound(f.Get(f.Context(), key, f.appGraph))
}

func (f *fixture) editSpec(change func(*v1alpha1.AppGraphSpec)) {
	f.Helper()
	change(&f.appGraph.Spec)
	f.must(f.Update(f.Context(), f.appGraph))
}

func (f *fixture) hasWindow() bool {
	f.Helper()
	project := &argoapi.AppProject{}
	f.must(f.Get(f.Context(), client.ObjectKey{Namespace: "argocd", Name: "default"}, project))
	return project.Holds(f.prod)
}

func TestAnAppGraphStartsSuspendedOnlyOnce(t *testing.T) {
	f := newFixture(t, "argocd", "hold: {}, startSuspended: true")
	f.reconcile()
	if !f.appGraph.Spec.Suspend || f.hasWindow() {
		t.Fatalf("it has begun: %+v", f.appGraph.Spec)
	}
	f.appGraph.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReady}}
	f.must(f.Status().Update(t.Context(), f.appGraph))
	// A replace takes the finalizer off too.
	f.appGraph.Finalizers = nil
	f.editSpec(func(spec *v1alpha1.AppGraphSpec) { spec.Suspend = false })
	f.reconcile()
	if f.appGraph.Spec.Suspend || !f.hasWindow() || !f.appGraph.Status.Hold.Covers("argocd/prod") {
		t.Errorf("it has not begun: %+v", f.appGraph)
	}
}

func TestATenantsOwnStatusHoldsNothing(t *testing.T) {
	f := newFixture(t, "team", "hold: {}")
	f.appGraph.Status.Hold = &v1alpha1.HoldStatus{Apps: []string{"team/prod"}}
	f.must(f.Status().Update(t.Context(), f.appGraph))
	f.reconcile()
	if f.hasWindow() || f.appGraph.Status.Hold != nil {
		t.Errorf("it holds %+v", f.appGraph.Status.Hold)
	}
}

func TestADeletionWaitsOnlyWhileAGateKeepsSomethingOut(t *testing.T) {
	const gated = "hold: {}, before: [{template: approve}]"
	for name, c := range map[string]struct {
		spec, sync string
		waits      bool
	}{
		"a commit at a gate": {gated, argoapi.OutOfSync, true},
		"nothing pending":    {gated, argoapi.Synced, false},
		"no gate":            {"hold: {}", argoapi.OutOfSync, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "argocd", c.spec)
			f.reconcile()
			f.prod.Status.Sync.Status, f.prod.Status.Sync.Revision = c.sync, "two"
			f.must(f.Update(t.Context(), f.prod))
			f.must(f.Delete(t.Context(), f.appGraph))
			if exists := f.reconcile(); exists != c.waits || f.hasWindow() != c.waits {
				t.Fatalf("the AppGraph exists: %t; its window: %t", exists, f.hasWindow())
			}
			if !c.waits {
				return
			}
			if stalled := meta.FindStatusCondition(f.appGraph.Status.Conditions, v1alpha1.ConditionStalled); !strings.Contains(stalled.Message, "argocd/prod at two") {
				t.Errorf("it says %+v", stalled)
			}
			f.editSpec(func(spec *v1alpha1.AppGraphSpec) { spec.Hold = nil })
			if f.reconcile() || f.hasWindow() {
				t.Error("removing spec.hold did not let it go")
			}
		})
	}
}

func TestAPolicyIsMissingOnlyAfterItHasFailedForAWhile(t *testing.T) {
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	var trials policyTrials
	for _, step := range []struct {
		after  time.Duration
		passed bool
		want   hold.PolicyState
	}{
		{0, false, hold.PolicyUnproven},
		{30 * time.Second, false, hold.PolicyUnproven},
		{70 * time.Second, false, hold.PolicyMissing},
		{80 * time.Second, true, hold.PolicyWorks},
		{200 * time.Second, false, hold.PolicyUnproven},
	} {
		now := start.Add(step.after)
		trials = trials.after(step.passed, now)
		if got := trials.state(now); got != step.want {
			t.Errorf("after %s the state is %d, want %d", step.after, got, step.want)
		}
	}
}
