package logic

import (
	"strings"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// followOwn waits for the step's own operation, and then for the app.
func (s Step) followOwn(v View, app *argoapi.Application, target Target) Decision {
	last := app.LastOperation()
	retrying := last.Phase == argoapi.PhaseRunning && last.RetryCount > 0
	switch {
	case last.Pending():
		return decide(Idle, "waits for Argo CD to start the sync")
	case retrying && target.Withdrawn != "":
		return decide(Terminate, "stops retrying: %s", target.Withdrawn)
	case last.InFlight():
		return s.polling(v, app, decide(Idle, "is syncing to %s: %s", argoapi.Short(target.Revisions), s.cause(last)).about(app))
	case last.Failed():
		return decide(Fail, "failed to sync: %s", s.cause(last)).about(app)
	case app.SpecHash() != target.Spec:
		return decide(Superseded, "has had its spec changed since the sync")
	}
	return s.verify(v, app, target, true)
}

// cause keeps a failed hook in sight, which Argo CD forgets with each retry.
func (s Step) cause(own *argoapi.OperationState) string {
	if strings.Contains(own.Cause(), s.seen.failedHook) {
		return own.Cause()
	}
	return s.seen.failedHook + "; since then: " + own.Cause()
}
