package controller

import (
	"context"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// writesAtOnce bounds the requests that one reconcile has under way.
const writesAtOnce = 20

// watchGraphs has an AppGraph reconciled whenever anything changes that it reads.
func watchGraphs(ctx context.Context, mgr manager.Manager, s *shared, events record.EventRecorder) error {
	var background waker
	r := NewReconciler(s.options, Environment{
		Cached: s.cached, Direct: s.direct, Events: events, Now: time.Now, AtOnce: writesAtOnce, Notify: s.outbox.Post, Wake: background.wake,
		Diagnose: func(app string, found func(clause string)) { go func() { found(s.doctor.Clause(ctx, app)) }() },
		User:     s.user,
	})
	s.graphs = r
	every := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []reconcile.Request { return r.graphsWith(ctx, "") })
	isSettings := predicate.NewPredicateFuncs(func(o client.Object) bool { return o.GetName() == argoapi.SettingsName })
	r.withoutEngine = s.withoutEngine
	watches := builder.ControllerManagedBy(mgr).Named("appgraphs")
	if !s.withoutEngine {
		watches.Watches(&wfv1.Workflow{}, handler.EnqueueRequestsFromMapFunc(r.ownerOf))
	}
	return watches.
		// Each AppGraph must know of the others, which may select the same apps.
		Watches(&v1alpha1.AppGraph{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) []reconcile.Request {
			return append(r.graphsWith(ctx, ""), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(changed)})
		}), builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}, statusCleared))).
		Watches(&argoapi.Application{}, handler.Funcs{CreateFunc: every.Create, DeleteFunc: every.Delete, UpdateFunc: r.appUpdated}).
		Watches(&argoapi.ApplicationSet{}, every).
		Watches(&argoapi.AppProject{}, every).
		Watches(&corev1.ConfigMap{}, every, builder.WithPredicates(isSettings)).
		Watches(&v1alpha1.EarlierSpec{}, handler.EnqueueRequestsFromMapFunc(r.ownerOf)).
		Watches(&v1alpha1.Approval{}, handler.EnqueueRequestsFromMapFunc(graphOfApproval)).
		WatchesRawSource(&background).
		WithOptions(controller.Options{MaxConcurrentReconciles: 4, RateLimiter: retries()}).
		Complete(watchdog{r, r.Reconcile})
}

var statusCleared = predicate.NewPredicateFuncs(func(object client.Object) bool {
	appGraph, _ := object.(*v1alpha1.AppGraph)
	return appGraph.Status.Conditions == nil || appGraph.Spec.Hold != nil && appGraph.Status.Hold == nil
})

func (r *Reconciler) allGraphs(ctx context.Context) ([]v1alpha1.AppGraph, error) {
	list := &v1alpha1.AppGraphList{}
	err := r.Cached.List(ctx, list)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for i := range list.Items {
		appGraph := &list.Items[i]
		if known := r.memories[client.ObjectKeyFromObject(appGraph)]; known != nil && appGraph.Status.Pages != nil {
			appGraph.Status.Apps = known.records
		}
	}
	return list.Items, err
}

// graphsWith returns the AppGraphs whose order holds the app, or all of them for "".
func (r *Reconciler) graphsWith(ctx context.Context, app string) []reconcile.Request {
	graphs, _ := r.allGraphs(ctx) // only fails while shutting down
	var requests []reconcile.Request
	for i := range graphs {
		if app == "" || r.layouts.mayHold(graphs[i].UID, app) || graphs[i].Status.Hold.Covers(app) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&graphs[i])})
		}
	}
	return requests
}

func (r *Reconciler) appUpdated(ctx context.Context, update event.UpdateEvent, q queue) {
	before, _ := update.ObjectOld.(*argoapi.Application)
	after, _ := update.ObjectNew.(*argoapi.Application)
	only := after.ID()
	if appFingerprint(before) != appFingerprint(after) || holdFactsOf(before) != holdFactsOf(after) {
		only = ""
	} else if before.Generation == after.Generation && after.RefreshPending() {
		// An app's generation counts its status too, so this is no more than a request to refresh it.
		return
	}
	for _, request := range r.graphsWith(ctx, only) {
		q.AddAfter(request, r.rest(request.NamespacedName))
	}
}

func (r *Reconciler) ownerOf(ctx context.Context, owned client.Object) []reconcile.Request {
	graphs, _ := r.allGraphs(ctx) // only fails while shutting down
	for i := range graphs {
		if string(graphs[i].UID) == owned.GetLabels()[v1alpha1.LabelGraphUID] {
			return []reconcile.Request{{NamespacedName: client.ObjectKeyFromObject(&graphs[i])}}
		}
	}
	return nil
}

func graphOfApproval(_ context.Context, object client.Object) []reconcile.Request {
	approval, _ := object.(*v1alpha1.Approval)
	return []reconcile.Request{{NamespacedName: types.NamespacedName{Namespace: approval.Namespace, Name: approval.Spec.Graph}}}
}

// rest is how long a graph's next reconcile can wait to gather more events.
func (r *Reconciler) rest(key types.NamespacedName) time.Duration {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if known := r.memories[key]; known != nil {
		return time.Until(known.busyUntil)
	}
	return 0
}
