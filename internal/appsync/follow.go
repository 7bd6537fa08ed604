package appsync

import (
	"strings"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// Cause is how far a sync has come, or why it has failed. It keeps a hook that has failed in sight, which Argo CD forgets with each retry.
func Cause(sync *argoapi.OperationState, failedHook string) string {
	if strings.Contains(sync.Cause(), failedHook) {
		return sync.Cause()
	}
	return failedHook + "; since then: " + sync.Cause()
}

// Follow is Done once the app's last operation, which is our sync to the revisions, has succeeded.
func Follow(app *argoapi.Application, revisions []string, failedHook string) Decision {
	sync := app.LastOperation()
	cause, target := Cause(sync, failedHook), argoapi.Short(revisions)
	switch {
	case sync.Succeeded():
		return Decision{Verb: Done}
	case sync.Failed():
		return Decision{Verb: Fail, Message: "failed to sync: " + cause, IsAboutHealth: true}
	case sync.Pending():
		return Decision{Message: "waits for Argo CD to start the sync"}
	case app.Status.Health.Status == argoapi.Suspended:
		return Decision{Message: "has a resource that is paused, as a Rollout is until it is promoted; its sync to " + target + " is " + cause}
	case cause == sync.Phase:
		return Decision{Message: "is syncing to " + target}
	}
	return Decision{Message: "is syncing to " + target + ": " + cause}
}

// Deadline is when a wait for an app fails.
type Deadline struct {
	At time.Time
	// Extended means that it starts again once it has come, as some of the time went to a person, a hook or a freeze.
	Extended bool
}

// StartsAgain reports whether the wait goes on once the deadline has come. A running hook is never cut short.
func (d Deadline) StartsAgain(hookRuns bool) bool { return d.Extended || hookRuns }

// Renewed returns the deadline that holds now, which is in the past only if the wait has timed out.
func (d Deadline) Renewed(now time.Time, timeout time.Duration, hookRuns bool) Deadline {
	if now.Before(d.At) || !d.StartsAgain(hookRuns) {
		return d
	}
	return Deadline{At: now.Add(timeout), Extended: hookRuns}
}

// NextPoll is when to ask for a status, less and less often, in a wait that began at since.
// Argo CD drops one that the API server failed to take, and looks again only after minutes.
func NextPoll(since, lastRefresh time.Time) time.Time {
	const first, longest = 15 * time.Second, 4 * time.Minute
	if lastRefresh.Before(since) {
		lastRefresh = since
	}
	return lastRefresh.Add(min(max(lastRefresh.Sub(since), first), longest))
}
