package step

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// StartOperation writes an operation outside any step, unless the app has changed since it was read.
func StartOperation(ctx context.Context, c client.Client, app *argoapi.Application, operation *argoapi.Operation) error {
	return (&handle{Cluster: Cluster{Client: c}, id: app.ID()}).patch(ctx, startPatch(app, operation))
}

// AwaitPickUp nudges Argo CD until it has started the app's operation. It reports no error, as only speed depends on it.
func AwaitPickUp(ctx context.Context, c Cluster, id string) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	_ = c.follow(ctx, id, func(h *handle) (bool, error) { return h.app == nil || !h.app.LastOperation().Pending(), nil })
}
