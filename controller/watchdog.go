package controller

import (
	"context"
	"fmt"
	"reflect"
	"runtime/debug"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
	"github.com/syncdag/syncdag/internal/release/status"
)

// longestReconcile is many times what the largest AppGraph needs.
const longestReconcile = 2 * time.Minute

// watchdog says in an AppGraph's conditions that its reconcile has panicked or does not end. It would freeze in silence otherwise.
type watchdog struct {
	*Reconciler
	reconcile reconcile.Func
}

// Reconcile implements reconcile.Reconciler.
func (w watchdog) Reconcile(ctx context.Context, request reconcile.Request) (result reconcile.Result, err error) {
	key, reported := request.NamespacedName, make(chan struct{})
	overrun := time.AfterFunc(longestReconcile, func() {
		defer close(reported)
		w.report(ctx, key, status.ReasonReconcileOverran, fmt.Sprintf("a reconcile has taken over %s; if the API server is well, make the AppGraph smaller and restart the controller", longestReconcile))
	})
	defer func() {
		if hasOverrun := !overrun.Stop(); hasOverrun {
			<-reported
			w.storeAgain(key)
		}
		if cause := recover(); cause != nil {
			// What was decided so far may be half made, so the next reconcile goes on as after a crash.
			w.dropMemory(key)
			w.report(ctx, key, status.ReasonReconcilePanicked, fmt.Sprintf("the controller panics on it; undo the last edit, and report this with the controller's log: %v", cause))
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return w.reconcile(ctx, request)
}

func (w watchdog) report(ctx context.Context, key types.NamespacedName, reason, cause string) {
	brokenReconciles.WithLabelValues(reason, key.Namespace, key.Name).Inc()
	appGraph := &v1alpha1.AppGraph{}
	err := w.Cached.Get(ctx, key, appGraph)
	if err == nil {
		err = w.halt(ctx, appGraph.DeepCopy(), reason, argoapi.OneLine("releases nothing, as "+cause))
	}
	if client.IgnoreNotFound(err) != nil {
		log.FromContext(ctx).Error(err, "could not say that the AppGraph is stalled", "reason", reason)
	}
}

// storeAgain has the conditions put back that a report has replaced.
func (w watchdog) storeAgain(key types.NamespacedName) {
	w.mutex.Lock()
	if known := w.memories[key]; known != nil {
		known.changedAt = w.Now()
	}
	w.mutex.Unlock()
	w.Wake(key)
}

// halt says, once, that the whole AppGraph releases nothing. It leaves the records as they are.
func (r *Reconciler) halt(ctx context.Context, appGraph *v1alpha1.AppGraph, reason, message string) error {
	halted := status.Halted(appGraph.Status, appGraph.Generation, r.Now(), reason, message)
	if reflect.DeepEqual(halted, appGraph.Status) {
		return nil
	}
	patch := jsonpatch.LockedTo(appGraph.ResourceVersion)
	patch.Add("add", "/status/conditions", halted.Conditions)
	patch.Add("add", "/status/observedGeneration", halted.ObservedGeneration)
	// The next write of a status that has conditions tests this field, which a new AppGraph lacks.
	patch.Add("add", "/status/lastRun", halted.LastRun)
	if err := r.Direct.Status().Patch(ctx, appGraph, patch); err != nil {
		return client.IgnoreNotFound(err)
	}
	r.Events.Event(appGraph, corev1.EventTypeWarning, reason, message)
	r.Notify(appGraph, status.Notice{Trigger: status.OnStalled, Cause: message})
	return nil
}
