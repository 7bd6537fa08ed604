package controller

import (
	"context"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/syncdag/syncdag/internal/runs"
)

// The engine gets this long to take its turn. A touch while it works on a large run only makes it start over.
const (
	enginesTime        = 2 * time.Second
	enginesTimePerTask = 20 * time.Millisecond
)

// stallWatcher touches runs in which the engine does not take its turn. The engine
// drops an update that the API server failed to take, and looks again only after 20 minutes.
type stallWatcher struct {
	*shared
	stalls map[types.NamespacedName]*stall
}

type stall struct {
	generation int64
	pause      time.Duration
	touchAt    time.Time
}

func addStalls(mgr manager.Manager, s *shared) error {
	return builder.ControllerManagedBy(mgr).Named("stalls").For(&wfv1.Workflow{}).
		WithOptions(controller.Options{RateLimiter: retries()}).
		Complete(&stallWatcher{s, map[types.NamespacedName]*stall{}})
}

func (w *stallWatcher) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key, workflow := request.NamespacedName, &wfv1.Workflow{}
	if err := w.cached.Get(ctx, key, workflow); err != nil || workflow.Status.Fulfilled() {
		delete(w.stalls, key)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	// A Workflow's generation counts changes to its status too, and no touches.
	known := w.stalls[key]
	if known == nil || known.generation != workflow.Generation {
		tasks, err := runs.Tasks(workflow)
		if err != nil || !runs.EnginesTurn(tasks) && !workflow.Spec.Shutdown.Enabled() {
			delete(w.stalls, key)
			return reconcile.Result{}, err
		}
		pause := enginesTime + time.Duration(len(tasks))*enginesTimePerTask
		known = &stall{workflow.Generation, pause, time.Now().Add(pause)}
		w.stalls[key] = known
	}
	if wait := time.Until(known.touchAt); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	if err := runs.Touch(ctx, w.direct, key); err != nil {
		return reconcile.Result{}, err
	}
	// The pause grows, as the engine may have its reasons: a mutex, or a limit on parallelism.
	known.pause *= 2
	known.touchAt = time.Now().Add(known.pause)
	return reconcile.Result{RequeueAfter: known.pause}, nil
}
