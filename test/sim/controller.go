package sim

import (
	"context"
	"runtime/debug"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/controller"
	"github.com/syncdag/syncdag/internal/release/status"
)

// controllerRun is one life of the real controller's reconciler. It stands in only for the work queue.
type controllerRun struct {
	process
	w          *world
	reconciler *controller.Reconciler
	// writesLeft is how many it gets before it crashes, or negative for no limit.
	writesLeft int
	// busySince and rounds find a controller that never comes to rest.
	busySince time.Time
	rounds    int
}

var quiet = log.IntoContext(context.Background(), logr.Discard())

func (w *world) startController() {
	// A large graph's reconciles rest for up to a second.
	slowness := pick(w.random, 0, 50*time.Millisecond, 200*time.Millisecond, 200*time.Millisecond, 500*time.Millisecond, 500*time.Millisecond)
	c := &controllerRun{process: process{clock: &w.clock, slowness: slowness}, w: w, writesLeft: -1}
	c.reconciler = controller.NewReconciler(
		controller.Options{AppNamespaces: []string{namespace}, WorkflowNamespaces: []string{v1alpha1.DefaultWorkflowNamespace}},
		controller.Environment{
			Cached: apiClient{w: w, cached: true}, Direct: apiClient{w: w, mayWrite: c.mayWrite}, Events: eventLog{w},
			Now: func() time.Time { return w.now }, AtOnce: 1, Wake: func(types.NamespacedName) { c.wake() },
			Notify:   func(*v1alpha1.AppGraph, status.Notice) {},
			Diagnose: func(_ string, found func(string)) { w.after(w.lag(time.Second), func() { found("") }) },
		})
	c.look, w.controller = c.reconcile, c
	watch(w.apps, c)
	watch(w.projects, c)
	watch(w.graphs, c)
	watch(w.workflows, c)
	watch(w.approvals, c)
	watch(w.specs, c)
	c.wake()
}

func watch[T any](k *kind[T], c *controllerRun) {
	k.relist()
	k.watchers = append(k.watchers, &c.process)
}

func (c *controllerRun) reconcile() {
	const mostRoundsInAMinute = 3000
	if c.w.now.Sub(c.busySince) > time.Minute {
		c.busySince, c.rounds = c.w.now, 0
	}
	c.rounds++
	c.w.truth.enter(restRule, brokenIf(c.rounds > mostRoundsInAMinute, "the controller is in a loop"))
	defer func() {
		cause := recover()
		if cause != nil {
			c.w.logf("%s", debug.Stack())
		}
		c.w.truth.enter(panicRule, brokenIf(cause != nil, "%v", cause))
	}()
	result, err := c.reconciler.Reconcile(quiet, reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace, Name: graphName}})
	switch {
	case err != nil:
		if !apierrors.IsConflict(err) {
			c.w.logf("the reconcile fails: %v", err)
		}
		c.wakeIn(100 * time.Millisecond)
	case result.RequeueAfter > 0:
		c.wakeIn(result.RequeueAfter)
	}
}

func (c *controllerRun) mayWrite() bool {
	if c.writesLeft == 0 {
		c.crash()
	}
	c.writesLeft--
	return !c.dead
}

// crash has another controller start a little later.
func (c *controllerRun) crash() { c.stopFor(time.Second + c.w.lag(15*time.Second)) }

func (c *controllerRun) stopFor(pause time.Duration) {
	if c.dead {
		return
	}
	c.dead = true
	c.w.logf("the controller stops for %s", pause)
	c.w.truth.controllerStopped(pause)
	c.w.after(pause, c.w.startController)
}

// eventLog puts Events into the script's log.
type eventLog struct{ w *world }

func (e eventLog) Event(_ runtime.Object, _, reason, message string) {
	e.w.logf("%s: %s", reason, message)
}

func (e eventLog) Eventf(_ runtime.Object, _, reason, format string, args ...any) {
	e.w.logf(reason+": "+format, args...)
}

func (e eventLog) AnnotatedEventf(object runtime.Object, _ map[string]string, kind, reason, format string, args ...any) {
	e.Eventf(object, kind, reason, format, args...)
}
