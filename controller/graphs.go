package controller

import (
	"context"
	"sync"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
)

// graphReconciler decides what is due, submits it and records it.
type graphReconciler struct {
	*shared
	lifetime context.Context
	events   record.EventRecorder
	waker    waker
	layouts  layoutCache
	mutex    sync.Mutex
	memories map[types.NamespacedName]*memory
}

// memory is what is kept of an AppGraph between reconciles. Losing it costs only time.
type memory struct {
	uid types.UID
	// status is the newest, and stored the one last written. Large graphs write less often than they change.
	status, stored v1alpha1.AppGraphStatus
	// changedAt is since when they differ.
	changedAt time.Time
	surveys   []*survey
	// fruitless is a set of due apps whose survey started nothing, and fruitlessAt is when.
	fruitless   string
	fruitlessAt time.Time
	parsed      map[int64]parsedRun
	// busyUntil keeps a large graph's reconciles to a share of the time.
	busyUntil time.Time
}

func addGraphs(ctx context.Context, mgr manager.Manager, s *shared) error {
	r := &graphReconciler{shared: s, lifetime: ctx, events: mgr.GetEventRecorderFor("syncdag"), memories: map[types.NamespacedName]*memory{}}
	every := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []reconcile.Request { return r.graphs(ctx, "") })
	return builder.ControllerManagedBy(mgr).Named("appgraphs").
		// Each AppGraph must know of the others, which may select the same apps.
		Watches(&v1alpha1.AppGraph{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) []reconcile.Request {
			return append(r.graphs(ctx, ""), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(changed)})
		}), builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))).
		Watches(&argocd.Application{}, handler.Funcs{CreateFunc: every.Create, DeleteFunc: every.Delete, UpdateFunc: r.appUpdated}).
		Watches(&argocd.ApplicationSet{}, every).
		Watches(&argocd.AppProject{}, every).
		Watches(&corev1.ConfigMap{}, every, builder.WithPredicates(predicate.NewPredicateFuncs(func(o client.Object) bool { return o.GetName() == argocd.SettingsName }))).
		Watches(&wfv1.Workflow{}, handler.EnqueueRequestsFromMapFunc(r.ownerOf)).
		WatchesRawSource(&r.waker).
		WithOptions(controller.Options{MaxConcurrentReconciles: 4, RateLimiter: retries()}).
		Complete(r)
}

func (r *graphReconciler) allGraphs(ctx context.Context) ([]v1alpha1.AppGraph, error) {
	list := &v1alpha1.AppGraphList{}
	err := r.cached.List(ctx, list)
	return list.Items, err
}

// graphs returns the AppGraphs whose order holds the app, or all of them for "".
func (r *graphReconciler) graphs(ctx context.Context, app string) []reconcile.Request {
	graphs, _ := r.allGraphs(ctx) // only fails while shutting down
	var requests []reconcile.Request
	for i := range graphs {
		if app == "" || r.layouts.mayHold(graphs[i].UID, app) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&graphs[i])})
		}
	}
	return requests
}

func (r *graphReconciler) appUpdated(ctx context.Context, update event.UpdateEvent, q queue) {
	before, _ := update.ObjectOld.(*argocd.Application)
	after, _ := update.ObjectNew.(*argocd.Application)
	only := after.ID()
	if appFingerprint(before) != appFingerprint(after) {
		only = ""
	} else if before.Generation == after.Generation {
		// An app's generation counts its status too, so this is no more than a request to refresh it.
		return
	}
	for _, request := range r.graphs(ctx, only) {
		q.AddAfter(request, r.rest(request.NamespacedName))
	}
}

func (r *graphReconciler) ownerOf(ctx context.Context, workflow client.Object) []reconcile.Request {
	graphs, _ := r.allGraphs(ctx) // only fails while shutting down
	for i := range graphs {
		if string(graphs[i].UID) == workflow.GetLabels()[v1alpha1.LabelGraphUID] {
			return []reconcile.Request{{NamespacedName: client.ObjectKeyFromObject(&graphs[i])}}
		}
	}
	return nil
}

// rest is how long a graph's next reconcile can wait to gather more events.
func (r *graphReconciler) rest(key types.NamespacedName) time.Duration {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if known := r.memories[key]; known != nil {
		return time.Until(known.busyUntil)
	}
	return 0
}

func (r *graphReconciler) recall(appGraph *v1alpha1.AppGraph) *memory {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	key := client.ObjectKeyFromObject(appGraph)
	if known := r.memories[key]; known == nil || known.uid != appGraph.UID {
		r.memories[key] = &memory{uid: appGraph.UID, status: *appGraph.Status.DeepCopy(), stored: *appGraph.Status.DeepCopy()}
	}
	return r.memories[key]
}

func (r *graphReconciler) forget(key types.NamespacedName) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if known := r.memories[key]; known != nil {
		r.layouts.forget(known.uid)
		for _, pending := range known.surveys {
			pending.cancel()
		}
	}
	delete(r.memories, key)
	forgetMetrics(key)
}

func (r *graphReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	appGraph := &v1alpha1.AppGraph{}
	if err := r.cached.Get(ctx, request.NamespacedName, appGraph); apierrors.IsNotFound(err) {
		r.forget(request.NamespacedName)
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	if appGraph.DeletionTimestamp != nil {
		r.forget(request.NamespacedName)
		return reconcile.Result{}, r.finalize(ctx, appGraph.DeepCopy())
	}
	if !controllerutil.ContainsFinalizer(appGraph, v1alpha1.Finalizer) {
		if err := r.setFinalizer(ctx, appGraph.DeepCopy(), controllerutil.AddFinalizer); err != nil {
			return reconcile.Result{}, err
		}
	}
	p := &pass{graphReconciler: r, graph: appGraph, memory: r.recall(appGraph), began: time.Now()}
	err := p.run(ctx)
	r.mutex.Lock()
	p.memory.busyUntil = time.Now().Add(min(4*p.thought, time.Second))
	r.mutex.Unlock()
	if err != nil || p.wake.IsZero() {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: max(time.Until(p.wake), time.Millisecond)}, nil
}

func (r *graphReconciler) setFinalizer(ctx context.Context, appGraph *v1alpha1.AppGraph, change func(client.Object, string) bool) error {
	before := appGraph.DeepCopy()
	if !change(appGraph, v1alpha1.Finalizer) {
		return nil
	}
	return client.IgnoreNotFound(r.direct.Patch(ctx, appGraph, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}
