package step

import (
	"context"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// The pause between nudges grows from the first to the longest, as Argo CD may only be busy, or down.
const (
	firstNudgePause   = 2 * time.Second
	longestNudgePause = time.Minute
)

// nudger touches an app that Argo CD leaves waiting. Argo CD writes the results of its own patches
// over its cache, which can erase a request made just then. It sees that again only with the next change.
type nudger struct {
	generation int64
	pause      time.Duration
	due        time.Time
}

// awaitsArgoCD reports a request or a spec that Argo CD has yet to answer.
func awaitsArgoCD(a *argoapi.Application) bool {
	last := a.LastOperation()
	return !a.SkipsReconcile() && (a.RefreshPending() || !a.StatusIsCurrent() || last.Pending() || last.Terminating())
}

// look reports no error: only speed depends on a nudge, and another follows.
func (n *nudger) look(ctx context.Context, h *handle) {
	switch now := time.Now(); {
	case h.app == nil || !awaitsArgoCD(h.app):
		*n = nudger{}
	case n.due.IsZero() || h.app.Generation != n.generation:
		*n = nudger{h.app.Generation, firstNudgePause, now.Add(firstNudgePause)}
	case !now.Before(n.due):
		n.pause = min(4*n.pause, longestNudgePause)
		n.due = now.Add(n.pause)
		_ = h.patch(ctx, touchPatch(h.app, now))
	}
}
