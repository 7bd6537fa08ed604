package controller

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// waker is a source through which work done in the background asks for a reconcile.
type waker struct{ queue queue }

// Start implements source.Source. It is called before the first reconcile.
func (w *waker) Start(_ context.Context, q queue) error {
	w.queue = q
	return nil
}

func (w *waker) wake(key types.NamespacedName) { w.queue.Add(reconcile.Request{NamespacedName: key}) }

// retries caps the default backoff of 16 minutes, which would outlast an outage of the API server.
func retries() workqueue.TypedRateLimiter[reconcile.Request] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](20*time.Millisecond, 10*time.Second)
}
