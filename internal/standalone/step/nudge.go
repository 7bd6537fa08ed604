package step

import (
	"context"
	"time"
)

// The pause between nudges grows from the first to the longest, as Argo CD may only be busy, or down.
const (
	firstNudgePause   = 2 * time.Second
	longestNudgePause = time.Minute
)

// nudger touches an app that Argo CD leaves waiting.
type nudger struct {
	generation int64
	pause      time.Duration
	due        time.Time
}

// look reports no error: only speed depends on a nudge, and another follows.
func (n *nudger) look(ctx context.Context, h *handle) {
	switch now := time.Now(); {
	case h.app == nil || !h.app.AwaitsArgoCD():
		*n = nudger{}
	case n.due.IsZero() || h.app.Generation != n.generation:
		*n = nudger{h.app.Generation, firstNudgePause, now.Add(firstNudgePause)}
	case !now.Before(n.due):
		n.pause = min(4*n.pause, longestNudgePause)
		n.due = now.Add(n.pause)
		_ = h.patch(ctx, h.app.TouchPatch(now))
	}
}
