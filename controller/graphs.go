package controller

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/hold"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/status"
)

// Environment is all that a Reconciler has of the world. The simulation gives it one of its own.
type Environment struct {
	// Cached reads from a cache, and Direct talks to the API server.
	Cached client.Reader
	Direct client.Client
	Events record.EventRecorder
	Now    func() time.Time
	// AtOnce is how many requests a reconcile may have under way.
	AtOnce int
	Notify func(*v1alpha1.AppGraph, status.Notice)
	// Diagnose looks, in the background, for the resource that makes an app unhealthy.
	Diagnose func(app string, found func(clause string))
	// Wake asks for a reconcile.
	Wake func(types.NamespacedName)
	// User is the controller's own name at the API server.
	User string
}

// Reconciler reads each AppGraph's snapshot, and applies what release.Decide says of it.
type Reconciler struct {
	Environment
	options Options
	// withoutEngine means that the cache has no Workflows.
	withoutEngine bool
	layouts       layoutCache
	mutex         sync.Mutex
	memories      map[types.NamespacedName]*memory
}

// NewReconciler returns one that remembers nothing yet.
func NewReconciler(options Options, environment Environment) *Reconciler {
	return &Reconciler{Environment: environment, options: options, memories: map[types.NamespacedName]*memory{}}
}

// pass is one reconcile of one AppGraph.
type pass struct {
	*Reconciler
	graph  *v1alpha1.AppGraph
	memory *memory
	began  time.Time
	upkeep hold.Upkeep
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	appGraph := &v1alpha1.AppGraph{}
	if err := r.Cached.Get(ctx, request.NamespacedName, appGraph); apierrors.IsNotFound(err) {
		r.forget(request.NamespacedName)
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	if appGraph.DeletionTimestamp != nil {
		r.forget(request.NamespacedName)
		return r.finalize(ctx, appGraph.DeepCopy())
	}
	if !controllerutil.ContainsFinalizer(appGraph, v1alpha1.Finalizer) {
		appGraph = appGraph.DeepCopy()
		if err := r.patchGraph(ctx, appGraph, takeUp); err != nil {
			return reconcile.Result{}, err
		}
	}
	memory, err := r.recall(ctx, appGraph)
	var wake time.Time
	if err == nil {
		wake, err = (&pass{Reconciler: r, graph: appGraph, memory: memory, began: r.Now()}).run(ctx)
	}
	if errors.Is(err, errStaleRules) {
		return reconcile.Result{RequeueAfter: cacheCatchUp}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	return requeueAt(wake, r.Now()), nil
}

// run returns when to look again, or zero.
func (p *pass) run(ctx context.Context) (wake time.Time, err error) {
	snapshot, err := p.snapshot(ctx)
	if err != nil {
		return wake, err
	}
	if err := p.importRuns(ctx, snapshot); err != nil {
		return wake, err
	}
	unwritten := p.writeWindows(ctx)
	if errors.Is(unwritten, errStaleRules) {
		return wake, unwritten
	}
	p.tryPolicy(ctx)
	snapshot.Hold, wake = p.reportHold(unwritten)
	result := release.Decide(snapshot, p.Now())
	p.restAfter(p.Now().Sub(p.began))
	if err := p.confirmRules(ctx, snapshot, result); err != nil {
		return wake, err
	}
	if err := p.apply(ctx, result); err != nil {
		return wake, err
	}
	p.measure(result)
	if windowsAreWritten := unwritten == nil; windowsAreWritten {
		err = p.wakeFreedApps(ctx)
	}
	return model.Earliest(wake, result.Wake, p.storeDue(), p.historyDue()), err
}

// restAfter keeps a large graph's reconciles to a share of the time.
func (p *pass) restAfter(took time.Duration) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.memory.busyUntil = p.Now().Add(min(2*took, time.Second))
}

// takeUp is done once to a new AppGraph. One that has a status has only lost its finalizer, as in a replace.
func takeUp(appGraph *v1alpha1.AppGraph) {
	controllerutil.AddFinalizer(appGraph, v1alpha1.Finalizer)
	if appGraph.Spec.StartSuspended && appGraph.Status.Conditions == nil {
		appGraph.Spec.Suspend = true
	}
}

func (r *Reconciler) patchGraph(ctx context.Context, appGraph *v1alpha1.AppGraph, change func(*v1alpha1.AppGraph)) error {
	before := appGraph.DeepCopy()
	change(appGraph)
	return client.IgnoreNotFound(r.Direct.Patch(ctx, appGraph, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}
