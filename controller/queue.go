package controller

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// waker is a source through which work done in the background asks for a reconcile.
type waker struct{ queue atomic.Pointer[queue] }

// Start implements source.Source.
func (w *waker) Start(_ context.Context, q queue) error {
	w.queue.Store(&q)
	return nil
}

// wake does nothing before the start, when every object is about to be reconciled anyway.
func (w *waker) wake(key types.NamespacedName) {
	if q := w.queue.Load(); q != nil {
		(*q).Add(reconcile.Request{NamespacedName: key})
	}
}

// retries caps the default backoff of 16 minutes, which would outlast an outage of the API server.
func retries() workqueue.TypedRateLimiter[reconcile.Request] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](20*time.Millisecond, 10*time.Second)
}

// requeueAt asks for a reconcile at a moment, unless that is zero.
func requeueAt(moment, now time.Time) reconcile.Result {
	if moment.IsZero() {
		return reconcile.Result{}
	}
	return reconcile.Result{RequeueAfter: max(moment.Sub(now), time.Millisecond)}
}
