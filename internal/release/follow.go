package release

import (
	"strings"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// followOwn waits for the step's own operation, and then for the app.
func (s Step) followOwn(v View, app *argoapi.Application, target Target) Decision {
	last := app.LastOperation()
	retrying := last.Phase == argoapi.PhaseRunning && last.RetryCount > 0
	newer := target.newer(app)
	switch {
	case last.Pending():
		return decide(Idle, "waits for Argo CD to start the sync")
	case retrying && target.Withdrawn != "":
		return decide(Terminate, "stops retrying: %s", target.Withdrawn)
	case newer != "" && s.stuck(last, v.Now):
		return decide(Terminate, "ends its sync for %s, after %s with no progress: %s", newer, stuckAfter(last), last.Cause())
	case last.InFlight():
		return s.polling(v, app, decide(Idle, "is syncing to %s: %s", argoapi.Short(target.Revisions), s.cause(last)).about(app))
	case newer != "" && last.Terminated():
		return decide(Superseded, "had its sync ended, and has %s", newer)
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

// newer names what a later run would release in place of the target, or returns "".
func (t Target) newer(app *argoapi.Application) string {
	switch {
	case !t.GivesWay || app.ErrorCondition() != "":
	case app.SpecHash() != t.Spec:
		return "a newer spec"
	case t.MovedOn(app):
		return "the newer revision " + argoapi.Short(app.Revisions())
	}
	return ""
}

// stuckAfter is how long a sync may make no progress while a newer revision waits. It doubles with
// each sync in a row that was ended, so that a steady stream of commits cannot starve a slow app.
func stuckAfter(own *argoapi.OperationState) time.Duration {
	const first = 30 * time.Second
	return first << min(own.TerminatedBefore(), 10)
}

// stuck is never true of a hook that is running: ending the sync would delete it half done.
func (s Step) stuck(own *argoapi.OperationState, now time.Time) bool {
	return own.Phase == argoapi.PhaseRunning && !own.HookRunning() && now.Sub(s.seen.progressedAt) >= stuckAfter(own)
}
