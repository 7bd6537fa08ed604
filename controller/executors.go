package controller

import (
	"context"
	"sync"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/standalone/executor"
	"github.com/syncdag/syncdag/internal/standalone/step"
)

// executorReconciler has one executor for each unfinished generated Workflow with controller steps.
type executorReconciler struct {
	*shared
	lifetime context.Context
	waker    waker
	mutex    sync.Mutex
	hosted   map[types.NamespacedName]*hosted
}

type hosted struct {
	*executor.Executor
	uid types.UID
	// plans are those that its steps have read.
	plans sync.Map
}

func addExecutors(ctx context.Context, mgr manager.Manager, s *shared) error {
	r := &executorReconciler{shared: s, lifetime: ctx, hosted: map[types.NamespacedName]*hosted{}}
	return builder.ControllerManagedBy(mgr).Named("steps").
		For(&wfv1.Workflow{}, builder.WithPredicates(predicate.NewPredicateFuncs(func(wf client.Object) bool {
			labels := wf.GetLabels()
			return labels[v1alpha1.LabelSteps] == string(v1alpha1.StepsController) && labels[v1alpha1.LabelGraphUID] == ""
		}))).
		WatchesRawSource(&r.waker).
		WithOptions(controller.Options{MaxConcurrentReconciles: 4, RateLimiter: retries()}).
		Complete(r)
}

func (r *executorReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key, wf := request.NamespacedName, &wfv1.Workflow{}
	if err := r.cached.Get(ctx, key, wf); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	over := wf.UID == "" || wf.DeletionTimestamp != nil || wf.Status.Fulfilled()
	if known := r.find(key); known != nil && (over || known.uid != wf.UID) {
		if err := known.Close(ctx, wf); err != nil {
			return reconcile.Result{}, err
		}
		r.dismiss(key, known)
	}
	if over {
		return reconcile.Result{}, nil
	}
	if r.find(key) == nil {
		r.host(wf)
	}
	moves, err := r.find(key).Advance(ctx, wf)
	if err != nil {
		return reconcile.Result{}, err
	}
	return requeueAt(moves.Wake, time.Now()), nil
}

func (r *executorReconciler) find(key types.NamespacedName) *hosted {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.hosted[key]
}

func (r *executorReconciler) host(wf *wfv1.Workflow) {
	key, h := client.ObjectKeyFromObject(wf), &hosted{uid: wf.UID}
	h.Executor = executor.New(r.lifetime, executor.Home{
		Direct: r.direct, Cluster: r.cluster, ArgoCDNamespace: r.options.AppNamespaces[0], Diagnose: r.doctor.Clause,
		Log: log.Log.WithValues("workflow", key),
		Plans: func(name string) step.Store {
			plan := client.ObjectKey{Namespace: key.Namespace, Name: name}
			h.plans.Store(plan, true)
			return r.plan(plan)
		},
		Newest: func(ctx context.Context) (*wfv1.Workflow, error) {
			newest := &wfv1.Workflow{}
			return newest, r.cached.Get(ctx, key, newest)
		},
		StepEnded: func() { r.waker.wake(key) },
	})
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.hosted[key] = h
}

func (r *executorReconciler) dismiss(key types.NamespacedName, h *hosted) {
	for plan := range h.plans.Range {
		r.plans.forget(plan.(types.NamespacedName))
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	delete(r.hosted, key)
}
