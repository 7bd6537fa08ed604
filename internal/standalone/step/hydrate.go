package step

import (
	"context"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// hydrateAgainAfter is how long a request to hydrate may have no effect. A refresh can erase one.
const hydrateAgainAfter = 2 * time.Second

// hydrate waits for a hydration that began after the call. For an app with no hydrator it does nothing.
func (c Cluster) hydrate(ctx context.Context, id string) error {
	// Most apps have none, and following one costs a watch.
	if app, err := c.App(ctx, id); err == nil && (app == nil || app.Spec.SourceHydrator == nil) {
		return nil
	}
	var before argoapi.Hydration
	var askedAt time.Time
	return c.follow(ctx, id, func(h *handle) (bool, error) {
		if h.app == nil || h.app.Spec.SourceHydrator == nil || h.app.SkipsReconcile() {
			return true, nil
		}
		status := h.app.Status.SourceHydrator
		switch {
		case status.CurrentOperation.Phase == argoapi.PhaseHydrating:
			return false, nil
		case !askedAt.IsZero() && status.CurrentOperation != before:
			return true, nil
		case time.Since(askedAt) < hydrateAgainAfter:
			return false, nil
		}
		err := h.patch(ctx, h.app.HydratePatch())
		if err == nil {
			before, askedAt = status.CurrentOperation, time.Now()
		}
		return false, err
	})
}
