package controller

import (
	"context"
	"maps"
	"sync"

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
	"github.com/syncdag/syncdag/internal/executor"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/step"
	"github.com/syncdag/syncdag/internal/workflow"
)

// executorReconciler has one executor for each unfinished Workflow with controller steps.
type executorReconciler struct {
	*shared
	lifetime context.Context
	waker    waker
	mutex    sync.Mutex
	hosted   map[types.NamespacedName]*hosted
}

type hosted struct {
	*executor.Executor
	uid  types.UID
	desk *desk
	// plans are those that its steps have read.
	plans sync.Map
}

func addExecutors(ctx context.Context, mgr manager.Manager, s *shared) error {
	s.executors = &executorReconciler{shared: s, lifetime: ctx, hosted: map[types.NamespacedName]*hosted{}}
	return builder.ControllerManagedBy(mgr).Named("steps").
		For(&wfv1.Workflow{}, builder.WithPredicates(predicate.NewPredicateFuncs(func(wf client.Object) bool {
			return wf.GetLabels()[v1alpha1.LabelSteps] == string(v1alpha1.StepsController)
		}))).
		WatchesRawSource(&s.executors.waker).
		WithOptions(controller.Options{MaxConcurrentReconciles: 4, RateLimiter: retries()}).
		Complete(s.executors)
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
		r.host(ctx, wf)
	}
	moves, err := r.find(key).Advance(ctx, wf)
	if err != nil {
		return reconcile.Result{}, err
	}
	return requeueAt(moves.Wake), nil
}

func (r *executorReconciler) find(key types.NamespacedName) *hosted {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.hosted[key]
}

func (r *executorReconciler) host(ctx context.Context, wf *wfv1.Workflow) {
	key, owners := client.ObjectKeyFromObject(wf), r.graphs.ownerOf(ctx, wf)
	wakeOwner := func() {
		for _, owner := range owners {
			r.graphs.waker.wake(owner.NamespacedName)
		}
	}
	h := &hosted{uid: wf.UID, desk: &desk{tickets: map[string]tickets{}, wakeOwner: wakeOwner, wakeStep: r.changes.Wake}}
	h.Executor = executor.New(r.lifetime, executor.Home{
		Direct: r.direct, Cluster: r.cluster, ArgoCDNamespace: r.options.AppNamespaces[0], Desk: h.desk, Diagnose: r.doctor.Clause,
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
		StepEnded: func() {
			r.waker.wake(key)
			wakeOwner()
		},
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

func (r *executorReconciler) hostOf(wf *wfv1.Workflow) *hosted {
	if h := r.find(client.ObjectKeyFromObject(wf)); h != nil && h.uid == wf.UID {
		return h
	}
	return nil
}

// endings are those that a Workflow may not have yet.
func (r *executorReconciler) endings(wf *wfv1.Workflow) map[string]workflow.Ending {
	if h := r.hostOf(wf); h != nil {
		return h.Endings()
	}
	return nil
}

// desk returns nil for a Workflow whose steps run elsewhere.
func (r *executorReconciler) desk(wf *wfv1.Workflow) *desk {
	if h := r.hostOf(wf); h != nil {
		return h.desk
	}
	return nil
}

func (r *executorReconciler) tickets(wf *wfv1.Workflow) map[string]tickets {
	d := r.desk(wf)
	if d == nil {
		return nil
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return maps.Clone(d.tickets)
}

// desk holds the tickets of one run's steps. Within the controller they need not go through the API server.
type desk struct {
	mutex     sync.Mutex
	tickets   map[string]tickets
	wakeOwner func()
	wakeStep  func(app string)
}

type tickets struct{ asked, cleared release.Ticket }

// Ask implements step.Desk.
func (d *desk) Ask(_ context.Context, app string, ticket release.Ticket) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.tickets[app] = tickets{asked: ticket}
	d.wakeOwner()
	return nil
}

// Cleared implements step.Desk.
func (d *desk) Cleared(app string, _ *release.Plan) release.Ticket {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.tickets[app].cleared
}

func (d *desk) clear(app string, ticket release.Ticket) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.tickets[app] = tickets{d.tickets[app].asked, ticket}
	d.wakeStep(app)
}
