package observe

import (
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/internal/appsync"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

func verify(a *model.App) {
	attempt := a.Record.Attempt
	if undo := a.Record.Undo; attempt.Action == record.RollBack && undo != nil && undo.Added != nil {
		if a.Project().Closed(a.Live, a.World.Now) != "" {
			attempt.Extend()
		}
		attempts.Wait(a, "is about to prune "+undo.Added[0].String())
		return
	}
	if a.ComparedSinceOperation() {
		followOthers(a)
	}
	if predatesAppGraph(a) && rolloutTimesOutAt(a).After(a.World.Now) {
		a.World.WakeAt(rolloutTimesOutAt(a))
	}
	check := a.ReadyCheck()
	seen := check.Look(appsync.Seen{CaughtUp: a.Notes.CaughtUp, UnwellSince: a.Notes.UnhealthySince, ReadySince: attempt.ReadySince, ProvenAt: a.Notes.ProvenAt})
	a.Notes.CaughtUp, a.Notes.UnhealthySince, a.Notes.ProvenAt = seen.CaughtUp, seen.UnwellSince, seen.ProvenAt
	if seen.ReadySince.IsZero() {
		attempt.SeeUnready()
	}
	switch {
	case !check.IsFresh():
		carryOut(a, check.Decide(seen))
	case attempt.Action == record.RollBack && (a.Error != "" || a.Live.Status.Health.Status == argoapi.Missing):
		endStep(a, "is rolled back to "+argoapi.Short(attempt.Revisions)+"; Argo CD cannot tell its health, as it "+check.NotReady)
	case attempt.Action == record.Check && !a.SyncedByOthers() && attempt.Equal(a.Compared()) && a.NeedsSync(attempt.Target):
		attempts.Abandon(a, "needs a sync after all")
	case isStillAsFound(a):
		attempts.Abandon(a, "was Progressing before it was selected, and has no change")
		a.Record.LeaveAsFound()
	case check.NotReady == "" && awaitsDifference(a):
		a.PollAt = a.Notes.Answered.Ended.Add(appsync.CacheRecheck)
		attempts.Wait(a, "waits for Argo CD to show its rollback")
	default:
		attempt.SeeReady(seen.ReadySince)
		carryOut(a, check.Decide(seen))
	}
}

func carryOut(a *model.App, decision appsync.Decision) {
	switch {
	case decision.Verb == appsync.Done:
		endStep(a, decision.Message)
	case decision.Verb == appsync.Fail && decision.IsAboutHealth:
		attempts.FailForHealth(a, decision.Message)
	case decision.Verb == appsync.Fail:
		attempts.Fail(a, decision.Message)
	case decision.Verb == appsync.Refresh:
		a.PollAt = decision.At
		attempts.Wait(a, decision.Message)
	case decision.Verb == appsync.Probe:
		a.ProbeAt = decision.At
		attempts.WaitForProbe(a, a, decision.Message)
	default:
		a.World.WakeAt(decision.At)
		attempts.Wait(a, decision.Message+pausedResource(a))
	}
}

func pausedResource(a *model.App) string {
	if a.Live.Status.Health.Status != argoapi.Suspended {
		return ""
	}
	attempts.Diagnose(a)
	return ptr.Deref(a.Notes.Diagnosis, "")
}

// isStillAsFound reports the check of an app whose rollout began before the AppGraph was made, and has outlasted its timeout.
// It may never end, as that of an Ingress with no address.
func isStillAsFound(a *model.App) bool {
	rec := a.Record
	isFirstCheck := rec.Attempt.Action == record.Check && !rec.Attempt.Asked && rec.Revisions == nil && len(a.Node.Policy.After) == 0
	isProgressing := a.Live.Status.Health.Status == argoapi.Progressing
	return isFirstCheck && isProgressing && predatesAppGraph(a) && !a.World.Now.Before(rolloutTimesOutAt(a))
}

// awaitsDifference reports a rollback after which the app still shows as git has it. That would read as a revert, but may only be Argo CD's cache lagging.
func awaitsDifference(a *model.App) bool {
	attempt := a.Record.Attempt
	shouldDiffer := a.IsUndoing() && a.Record.Undo.UndoesRelease() && !a.Record.Undo.Invisible && !attempt.Equal(a.Compared())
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

func endStep(a *model.App, clause string) {
	attempts.EndTask(a, record.Passed, a.ID+" "+clause)
	noteDifferenceLeft(a)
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
