package attempts

import (
	"time"

	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Wait says what the attempt waits for, and fails it at its deadline. Time that goes to a person or to a hook is not cut short.
func Wait(a *model.App, clause string) {
	attempt, now := a.Record.Attempt, a.World.Now
	if a.Live.AwaitsPerson() && a.Gate() == nil {
		attempt.Extend()
	}
	if !now.Before(attempt.Deadline) {
		hookRuns := attempt.Stage == record.Syncing && a.Live.LastOperation().HookRunning()
		if !attempt.Extended && !hookRuns {
			FailForHealth(a, "timed out: "+a.ID+" "+clause)
			return
		}
		attempt.SetDeadline(now.Add(a.Timeout()), hookRuns)
	}
	a.Doing = clause
	if overran := now.Sub(attempt.Since) > a.Timeout(); overran && a.Live.LastOperation().HookRunning() {
		a.Doing += "; that is past its timeout of " + a.Timeout().String() + ", but only `syncdag stop` ends a running hook"
	}
	a.World.WakeAt(attempt.Deadline)
	poll(a)
}

// poll asks for a status less and less often. Argo CD drops one that the API server failed to take, and looks again only after minutes.
func poll(a *model.App) {
	const first, longest = 15 * time.Second, 4 * time.Minute
	since := a.Record.Attempt.Since
	last := a.Notes.Answered.Ended
	if last.Before(since) {
		last = since
	}
	a.PollAt = model.Earliest(a.PollAt, last.Add(min(max(last.Sub(since), first), longest)))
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
