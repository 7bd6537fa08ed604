package observe

import (
	"fmt"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Argo CD compares only with the newest commit, so an app that has an earlier release is OutOfSync. Ready then means
// that the sync has succeeded, and that a status which is known to have its changes shows nothing unwell.

const (
	// cacheRecheck is how often a difference is compared again while Argo CD's cache may be lagging.
	cacheRecheck = 5 * time.Second
	// behindSettle is how long an app that differs from a later commit must stay Healthy.
	behindSettle = 2 * time.Second
)

func verify(a *model.App) {
	attempt, notes, now := a.Record.Attempt, &a.Notes, a.World.Now
	if a.Live.ShowsLastSync() {
		notes.CaughtUp = a.Record.Operation
	}
	if undo := a.Record.Undo; attempt.Action == record.RollBack && undo != nil && undo.Added != nil {
		if a.Project().Closed(a.Live, now) != "" {
			attempt.Extend()
		}
		attempts.Wait(a, "is about to prune "+undo.Added[0].String())
		return
	}
	if !a.Refreshed() {
		a.PollAt = now
		attempts.Wait(a, a.Live.AwaitedRefresh())
		return
	}
	followOthers(a)
	why := a.NotReadyWithTarget()
	if why != "" {
		attempt.SeeUnready()
	}
	if !isTerminal(a, why) {
		notes.UnhealthySince = time.Time{}
	} else if notes.UnhealthySince.IsZero() {
		notes.UnhealthySince = now
	}
	graceEnds := notes.UnhealthySince.Add(a.Node.Policy.Grace.Or(v1alpha1.DefaultGrace))
	switch {
	case attempt.Action == record.RollBack && (a.Error != "" || a.Live.Status.Health.Status == argoapi.Missing):
		endStep(a, "is rolled back to "+argoapi.Short(attempt.Revisions)+"; Argo CD cannot tell its health, as it "+why)
	case attempt.Action == record.Check && !a.SyncedByOthers() && attempt.Equal(a.Compared()) && a.NeedsSync(attempt.Target):
		attempts.Abandon(a, "needs a sync after all")
	case why == "" && notes.CaughtUp != a.Record.Operation && a.Live.HealthMayBeStale():
		a.PollAt = notes.Answered.Ended.Add(cacheRecheck)
		attempts.Wait(a, argoapi.StaleHealth)
	case why == "" && awaitsDifference(a):
		a.PollAt = notes.Answered.Ended.Add(cacheRecheck)
		attempts.Wait(a, "waits for Argo CD to show its rollback")
	case why == "":
		settle(a)
	case notes.UnhealthySince.IsZero():
		attempts.Wait(a, why+hint(a))
	case now.Before(graceEnds):
		a.World.WakeAt(graceEnds)
		attempts.Wait(a, why)
	case a.Live.Status.Health.Status != argoapi.Degraded && a.Live.Differs(false) && attempt.Equal(a.Compared()):
		attempts.Fail(a, why+", even after its sync; "+remedyForDifference(a))
	default:
		attempts.FailForHealth(a, why)
	}
}

// awaitsDifference reports a rollback after which the app still shows as git has it. That would read as a revert, but may only be Argo CD's cache lagging.
func awaitsDifference(a *model.App) bool {
	attempt := a.Record.Attempt
	shouldDiffer := a.IsUndoing() && !a.Record.Undo.Invisible && !attempt.Equal(a.Compared())
	return shouldDiffer && a.ShowsAsReverted() && a.Live.MayLackLastSync()
}

// followOthers moves the attempt on to a later release that someone else has synced the app to.
func followOthers(a *model.App) {
	attempt, compared := a.Record.Attempt, a.Compared()
	if attempt.Action != record.Check || !a.SyncedByOthers() || attempt.Equal(compared) || a.Live.Differs(false) {
		return
	}
	later := a.ReleasesWith(compared).Newest()
	if later <= attempt.Release {
		return
	}
	attempt.FollowTo(later, compared)
	if len(a.Node.Policy.After) > 0 {
		// The gates in its run name the earlier revisions.
		attempts.LeaveRun(a)
	}
}

// isTerminal reports whether an app that is not Ready is unlikely to become so by waiting.
func isTerminal(a *model.App, why string) bool {
	attempt, app := a.Record.Attempt, a.Live
	byOthers := a.SyncedByOthers()
	switch {
	case why == "" || app.HasError() || app.LastOperation().InFlight() || !a.Current:
		return false
	case app.LastSyncFailed() || a.HasFailedSync():
		return !byOthers || app.Targets(app.Revisions()) || !app.Differs(false)
	case app.Children() != nil:
		// A parent's health follows its children's, which may be waiting for their turn.
		return false
	case app.Status.Health.Status == argoapi.Degraded:
		return !byOthers || !app.Differs(false)
	case !attempt.Equal(a.Compared()):
		return app.DiffersInJobs() && !a.Notes.UnhealthySince.IsZero()
	}
	return !byOthers && app.Differs(false) && (!a.Accepts().OutOfSync || app.DiffersInJobs())
}

func hint(a *model.App) string {
	switch health := a.Live.Status.Health.Status; {
	case health == argoapi.Suspended:
		return " (acceptSuspended would count that as done)"
	case health == argoapi.Missing && !a.Record.Attempt.Equal(a.Compared()):
		return " (a later commit adds a resource, which hides the health of the rest)"
	case a.Live.Differs(false) && a.SyncedByOthers():
		return " (it is automated and not held, so Argo CD syncs it)"
	}
	return ""
}

func remedyForDifference(a *model.App) string {
	if a.Live.DiffersInJobs() {
		return "nothing shows how a Job that has gone had ended, so give it a minute to live, or make it a hook"
	}
	return "correct the manifest, or set ignoreDifferences or acceptOutOfSync"
}

func settle(a *model.App) {
	attempt := a.Record.Attempt
	settle := a.Node.Policy.Settle.Or(0)
	if !attempt.Equal(a.Compared()) && a.Live.Differs(false) {
		settle = max(settle, behindSettle)
	}
	attempts.StartReady(a, settle)
	if !attempts.HasStayedReady(a, settle) {
		attempts.Wait(a, fmt.Sprintf("is %s, and must stay so for %s", a.Live.Status.Health.Status, settle))
		return
	}
	endStep(a, "is "+a.Live.Status.Health.Status+" at "+argoapi.Short(attempt.Revisions))
}

func endStep(a *model.App, clause string) {
	attempts.EndTask(a, record.Passed, a.ID+" "+clause)
	noteLastingDifference(a)
	switch {
	case a.Record.Attempt.Action == record.RollBack:
		a.Record.DropAttempt()
		attempts.EndUndo(a, "")
	case len(a.Node.Policy.After) > 0:
		attempts.Enter(a, record.AtGatesAfter)
	default:
		attempts.Pass(a)
	}
}

// noteLastingDifference keeps what still differs after a sync. A later commit hides that, and leaves the record as it is.
func noteLastingDifference(a *model.App) {
	rec, attempt := a.Record, a.Record.Attempt
	if attempt.Action == record.RollBack || !attempt.Equal(a.Compared()) {
		return
	}
	difference := a.Live.Difference(a.Prunes())
	if attempt.NoOp && difference != rec.LastingDifference {
		countSync(a)
	}
	attempt.EndNoOp()
	rec.SeeLastingDifference(difference)
}
