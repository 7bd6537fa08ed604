package attempts

import (
	"time"

	"github.com/syncdag/syncdag/internal/appsync"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Wait says what the attempt waits for, and fails it at its deadline. Time that goes to a person or to a hook is not cut short.
func Wait(a *model.App, clause string) {
	attempt, now := a.Record.Attempt, a.World.Now
	if a.Live.AwaitsPerson() && a.Gate() == nil {
		attempt.Extend()
	}
	hookRuns := attempt.Stage == record.Syncing && a.Live.LastOperation().HookRunning()
	deadline := appsync.Deadline{At: attempt.Deadline, Extended: attempt.Extended}.Renewed(now, a.Timeout(), hookRuns)
	if !now.Before(deadline.At) {
		FailForHealth(a, "timed out: "+a.ID+" "+clause)
		return
	}
	attempt.SetDeadline(deadline.At, deadline.Extended)
	a.Doing = clause
	if overran := now.Sub(attempt.Since) > a.Timeout(); overran && a.Live.LastOperation().HookRunning() {
		a.Doing += "; that is past its timeout of " + a.Timeout().String() + ", but only `syncdag stop` ends a running hook"
	}
	a.World.WakeAt(attempt.Deadline)
	a.PollAt = model.Earliest(a.PollAt, appsync.NextPoll(attempt.Since, a.Notes.Answered.Ended))
}

// WaitForProbe is Wait for a probe of the app, or of a member of its ring. While a window forbids that, nothing is known, and the time is not the app's.
func WaitForProbe(a, probed *model.App, clause string) {
	if closed := probed.Project().ClosedToPeople(probed.Live, a.World.Now); closed != "" {
		a.Record.Attempt.Extend()
		clause = "cannot be checked until a sync window opens: " + closed
	}
	Wait(a, clause)
}

// StartReady notes that the app is Ready now, and wakes the controller once that has lasted for a time.
func StartReady(a *model.App, lasting time.Duration) {
	attempt := a.Record.Attempt
	attempt.SeeReady(a.World.Now)
	if !HasStayedReady(a, lasting) {
		a.World.WakeAt(attempt.ReadySince.Add(lasting))
	}
}

// HasStayedReady reports that the app has been Ready for a time.
func HasStayedReady(a *model.App, lasting time.Duration) bool {
	return a.World.Now.Sub(a.Record.Attempt.ReadySince) >= lasting
}
