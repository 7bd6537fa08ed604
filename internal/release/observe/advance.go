package observe

import (
	"cmp"
	"slices"
	"time"

	"github.com/syncdag/syncdag/internal/appsync"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/gates"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// advance takes the app's attempt as far as what has been seen allows.
func advance(a *model.App) {
	for a.Record.Attempt != nil {
		before := *a.Record.Attempt
		advanceOnce(a)
		if after := a.Record.Attempt; after == nil || after.Stage == before.Stage && after.Gate == before.Gate {
			return
		}
	}
}

func advanceOnce(a *model.App) {
	attempt := a.Record.Attempt
	switch attempt.Stage {
	case record.Syncing:
		followSync(a)
		return
	case record.Confirming:
		confirm(a)
		return
	}
	part := a.Part()
	if part == nil || part.Find(attempt.Task()) < 0 {
		// It gets a run in this round, which is to have its outcome.
		attempts.LeaveRun(a)
		return
	}
	part.PassUpTo(attempt.Task(), a.World.Now)
	switch {
	case a.Gate() != nil:
		gates.Follow(a)
	case a.Removal != nil:
		attempts.EndTask(a, record.Passed, a.ID+" may be deleted")
		a.Record.AllowDeletion()
		a.World.Urgent = true
	case a.IsRing():
		// Its step is what its clusters do, which is judged.
	case attempt.Stage == record.Starting:
		checkStart(a)
	default:
		verify(a)
	}
}

func checkStart(a *model.App) {
	attempt := a.Record.Attempt
	if a.Notes.Refusal != "" {
		attempts.Fail(a, "could not be synced: "+a.Notes.Refusal)
		return
	}
	if attempt.Action != record.Sync || !attempt.Equal(a.Compared()) || !a.Fresh() {
		return
	}
	attempt.SeeResources(!a.Live.Emptied())
	switch {
	case !a.NeedsSync(attempt.Target) || a.SyncedByOthers():
		attempt.SkipSync()
		attempts.Enter(a, record.Verifying)
	case !attempt.NonEmpty && a.Prunes() && !a.Live.Automated().AllowEmpty:
		attempts.Fail(a, "has no resources at "+argoapi.Short(attempt.Revisions)+", so pruning would delete all of it; set automated.allowEmpty if that is meant")
	}
}

func followSync(a *model.App) {
	attempt, notes, last := a.Record.Attempt, a.Notes, a.Live.LastOperation()
	notes.FailedHook = cmp.Or(last.FailedHook(), notes.FailedHook)
	if progress := last.Phase + last.Message; progress != notes.Progress || last.HookRunning() {
		notes.Progress, notes.ProgressedAt = progress, a.World.Now
	}
	cause, decision := appsync.Cause(last, notes.FailedHook), appsync.Follow(a.Live, attempt.Revisions, notes.FailedHook)
	switch {
	case decision.Verb == appsync.Done:
		attempts.Enter(a, record.Verifying)
	case attempt.Colliding == nil && last.DefersPrune() && !last.HookRunning() && len(a.Live.Colliding()) > 0:
		attempt.Collide(a.Live.Colliding())
		attempts.Enter(a, record.Starting)
	case last.Failed() && last.DefersPrune() && len(a.Live.MayCollide()) > 0:
		attempts.Fail(a, "failed to sync; if its leftover "+a.Live.MayCollide()[0].String()+" is in the way, give it deferPrune: false; "+cause)
	case last.HeldByWindow() && decision.Verb == appsync.Wait:
		awaitWindow(a)
	default:
		carryOut(a, decision)
	}
}

// awaitWindow is for a sync that Argo CD has paused. The time of a freeze is not the app's. The hold pauses one for a moment only.
func awaitWindow(a *model.App) {
	// Argo CD goes on with it at its next look at the app.
	const lookEvery = 30 * time.Second
	attempt, now := a.Record.Attempt, a.World.Now
	clause := "is syncing to " + argoapi.Short(attempt.Revisions)
	if closed := a.Project().Closed(a.Live, now); closed != "" && !attempt.Hotfix.PassesWindow() {
		attempt.Extend()
		a.Notes.ProgressedAt = now
		a.World.WakeAt(now.Add(lookEvery))
		attempts.Wait(a, clause+", and is paused by a sync window: "+closed)
		return
	}
	a.PollAt = slices.MaxFunc([]time.Time{a.Notes.Answered.Ended, attempt.Since}, time.Time.Compare).Add(lookEvery)
	attempts.Wait(a, clause)
}

// confirm waits for a status from after the last gate. That shows every edit of the apps that came before the gate's end.
func confirm(a *model.App) {
	if a.IsRing() || a.RefreshedSince(a.Record.Attempt.Since) {
		attempts.Pass(a)
		return
	}
	a.Doing, a.PollAt = "is being checked", a.World.Now
}
