package controller

import (
	"context"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/internal/workflow/runs"
)

// The engine gets this long to take its turn. A touch while it works on a large run only makes it start over.
const (
	enginesTime        = 2 * time.Second
	enginesTimePerTask = 20 * time.Millisecond
)

// supervisor sees to it that no Workflow hangs, and that the engine repeats no run of an AppGraph.
type supervisor struct {
	*shared
	stalls map[types.NamespacedName]*stall
}

type stall struct {
	generation int64
	pause      time.Duration
	touchAt    time.Time
}

func addSupervisor(mgr manager.Manager, s *shared) error {
	return builder.ControllerManagedBy(mgr).Named("stalls").For(&wfv1.Workflow{}).
		WithOptions(controller.Options{RateLimiter: retries()}).
		Complete(&supervisor{s, map[types.NamespacedName]*stall{}})
}

func (w *supervisor) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key, wf := request.NamespacedName, &wfv1.Workflow{}
	if err := w.cached.Get(ctx, key, wf); err != nil || wf.Status.Fulfilled() {
		delete(w.stalls, key)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	ofAppGraph := wf.Labels[v1alpha1.LabelGraphUID] != ""
	tasks, unreadable := workflow.Tasks(wf)
	if unreadable != nil {
		needsUs := ofAppGraph || wf.Labels[v1alpha1.LabelSteps] != ""
		if !needsUs || wf.Spec.Shutdown.Enabled() {
			return reconcile.Result{}, nil
		}
		log.FromContext(ctx).Error(unreadable, "stopping a run that cannot be followed")
		return reconcile.Result{}, runs.Stop(ctx, step.Direct(w.direct), wf)
	}
	if tasks = workflow.Advance(wf, tasks, nil); workflow.Abandoned(tasks) && !workflow.Stopped(wf) {
		return reconcile.Result{}, runs.Stop(ctx, step.Direct(w.direct), wf)
	}
	if ofAppGraph {
		if err := runs.ForbidRetries(ctx, w.direct, wf); err != nil {
			return reconcile.Result{}, err
		}
	}
	startBy := runs.NextStartBy(tasks)
	if !startBy.IsZero() && startBy.Before(time.Now()) {
		return reconcile.Result{}, runs.FailUnstarted(ctx, w.direct, wf, time.Now())
	}
	wait, err := w.touchIfStalled(ctx, wf, tasks)
	if !startBy.IsZero() && (wait == 0 || time.Until(startBy) < wait) {
		wait = max(time.Until(startBy), time.Millisecond)
	}
	return reconcile.Result{RequeueAfter: wait}, err
}

// touchIfStalled touches a Workflow in which the engine does not take its turn, and returns when to look again, or 0.
// The engine drops an update that the API server failed to take, and looks again only after 20 minutes.
func (w *supervisor) touchIfStalled(ctx context.Context, wf *wfv1.Workflow, tasks []workflow.Task) (time.Duration, error) {
	key := client.ObjectKeyFromObject(wf)
	// A Workflow's generation counts changes to its status too, and no touches.
	known := w.stalls[key]
	if known == nil || known.generation != wf.Generation {
		if !workflow.EnginesTurn(tasks) && !wf.Spec.Shutdown.Enabled() {
			delete(w.stalls, key)
			return 0, nil
		}
		pause := enginesTime + time.Duration(len(tasks))*enginesTimePerTask
		known = &stall{wf.Generation, pause, time.Now().Add(pause)}
		w.stalls[key] = known
	}
	if wait := time.Until(known.touchAt); wait > 0 {
		return wait, nil
	}
	if err := runs.Touch(ctx, w.direct, key); err != nil {
		return 0, err
	}
	// The pause grows, as the engine may have its reasons: a mutex, or a limit on parallelism.
	known.pause *= 2
	known.touchAt = time.Now().Add(known.pause)
	return known.pause, nil
}
