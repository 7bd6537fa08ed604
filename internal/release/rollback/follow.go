package rollback

import (
	"cmp"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/prune"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Note enters what a rollback must know of the app, once its last operation is in the record.
func Note(a *model.App) {
	noteChange(a)
	if attempt := a.Record.Attempt; a.IsUndoing() && attempt != nil && (attempt.Action != record.RollBack || !attempt.Equal(a.Record.Undo.Target)) {
		// It was adopted with a sync from before the rollback, and its end is not the rollback's.
		attempts.Abandon(a, "is being rolled back")
	}
	for _, shared := range a.Live.SharedResources() {
		a.Record.TakeOver(shared.ResourceRef)
	}
	noteWaiting(a)
}

// noteChange passes over a sync that is known to apply nothing new: one to what the app was released with, a resync, or one for hooks or for a difference that always stays.
func noteChange(a *model.App) {
	rec, last, before := a.Record, a.Live.LastOperation(), a.StoredProgress()
	// An attempt that is starting may have had its operation, unseen.
	mayHideOurs := rec.Attempt.At(record.Starting) && a.Stored.Operation != a.Operation && !last.Ours()
	switch attempt := rec.Attempt; {
	case attempt == nil || attempt.Action != record.Sync || attempt.NoOp || attempt.Equal(rec.Released()):
	case attempt.At(record.Syncing) && !last.Resync() || mayHideOurs:
		rec.Touch(min(cmp.Or(before.DiffersFrom, attempt.Release), attempt.Release))
	}
}

// noteWaiting enters what is from before the rollback, and so corrects nothing: a change that a parent has still to apply, and the values of another ring.
func noteWaiting(a *model.App) {
	undo := a.Record.Undo
	if undo != nil && (a.HasChangedRings() || a.Node.FollowsCluster) {
		a.Record.MoveUndo()
	}
	if undo.UndoesRelease() && !undo.Waiting.Known() && a.UnappliedBy() == nil {
		a.Record.SeeWaiting(record.Target{Revisions: a.Revisions, Spec: a.Spec})
	}
}

// EndSync enters the end of a sync that syncdag has started as a rollback.
func EndSync(a *model.App, last *argoapi.OperationState) {
	w, rec := a.World, a.Record
	w.Urgent = true
	switch isOfUndo := rec.Undo != nil && rec.Undo.Equal(record.Target{Revisions: last.Revisions(), Spec: last.Spec()}); {
	case !isOfUndo:
		Stand(a, last.Revisions())
	case last.Succeeded():
		rec.ApplyUndo(sortLeftovers(a, last), w.Newest(), w.Status.Syncs)
	default:
		rec.FailSyncOfUndo(a.IsUndoing() && last.FailedWithNoEffect(), w.Newest(), w.Status.Syncs)
		attempts.Count(a)
	}
}

// Stand suspends an app that a rollback of ours has perhaps moved. One that is under way goes on.
func Stand(a *model.App, revisions []string) {
	if !a.IsUndoing() {
		Pin(a, revisions)
		return
	}
	a.Record.HoldToUndo()
	a.Record.OweSync()
	a.Record.RepeatUndo()
	a.World.Urgent = true
}

// sortLeftovers has nothing pruned that the plan did not name.
func sortLeftovers(a *model.App, last *argoapi.OperationState) (left record.Leftovers) {
	rec, isWantedElsewhere := a.Record, prune.WantedElsewhere(a.World)
	var takenOver []argoapi.ResourceRef
	if len(rec.Past) > 0 {
		takenOver = rec.Past[len(rec.Past)-1].TakenOver
	}
	for _, leftover := range last.Unpruned() {
		switch {
		case slices.Contains(takenOver, leftover) || isWantedElsewhere(a, leftover):
			left.Shared = append(left.Shared, leftover)
		case a.Prunes() && slices.Contains(rec.Undo.Added, leftover):
			left.Added = append(left.Added, leftover)
		default:
			left.Kept = append(left.Kept, leftover)
		}
	}
	return left
}

// Pin suspends an app that a sync has taken back to some revisions.
func Pin(a *model.App, revisions []string) {
	a.Record.RollBack(revisions, a.World.Newest(), a.World.Status.Syncs)
	a.World.Urgent = true
}

// Follow gives up, repeats or ends the app's rollback, as what has happened since calls for.
func Follow(a *model.App) {
	pinIfRenamedPastGates(a)
	dropIfImpossible(a)
	repeatIfUnreached(a)
	resumeIfCorrected(a)
}

// pinIfRenamedPastGates syncs no successor that could get more than its predecessor has. A new name can change what a chart renders.
func pinIfRenamedPastGates(a *model.App) {
	rec := a.Record
	isTakenOver := a.IsUndoing() && rec.Undo.UndoesRelease() && a.Live.NeverSynced()
	if !isTakenOver || rec.Undo.Spec == a.Spec && len(rec.AllGates().AllBefore()) == 0 {
		return
	}
	attempts.Abandon(a, "has been renamed")
	if rec.Undo.Applied {
		Pin(a, rec.Revisions)
		return
	}
	rec.RepeatNoUndo()
	attempts.EndUndo(a, "has been renamed")
}

// dropIfImpossible ends one whose app has since had more than its sources changed.
func dropIfImpossible(a *model.App) {
	if a.IsUndoing() && a.WithSpec(a.Record.Undo.Spec) == nil && !a.Record.Attempt.Begun() {
		attempts.Abandon(a, "has had its spec changed")
		attempts.EndUndo(a, "the sources of the time can no longer be pinned")
	}
}

// repeatIfUnreached is for a cluster that was away. The target has passed once, so nothing speaks against it.
func repeatIfUnreached(a *model.App) {
	if !awaitsRepeat(a) || isRepeatedAfterAnother(a) {
		return
	}
	if at := a.BackoffEnds(); at.After(a.World.Now) {
		a.World.WakeAt(at)
		return
	}
	a.Record.RepeatUndo()
	a.World.Urgent = true
}

func awaitsRepeat(a *model.App) bool {
	rec := a.Record
	return rec.Rollback == v1alpha1.RollbackFailed && rec.Undo.UndoesRelease() && rec.Undo.Unreached
}

// isRepeatedAfterAnother has the last apps of a cluster find out when it is back. Otherwise it could return between their try and that of an earlier app.
func isRepeatedAfterAnother(a *model.App) bool {
	goesFirst := func(other *model.App) bool {
		return other.Place.Chain < a.Place.Chain && (awaitsRepeat(other) || other.IsUndoing())
	}
	return a.Cluster != nil && slices.ContainsFunc(a.Cluster.Members, goesFirst)
}

// noteHiddenRevert is for a change to just those resources that always differ. It looks the same before and after its revert.
func noteHiddenRevert(a *model.App) {
	if a.HasJustBeenRolledBack() && a.ShowsLastingDifference() {
		a.Record.HideRevert()
	}
}

// resumeIfCorrected waits for a release that has the correction, and keeps every older one from the app.
func resumeIfCorrected(a *model.App) {
	if !a.WasCorrected() || !a.Refreshed() {
		return
	}
	corrected := a.ReleasesWith(a.Compared()).Where(func(release int64) bool { return release >= a.Record.Deployed })
	if len(corrected) > 0 {
		a.Record.TakeNoneBefore(corrected[0])
		Resume(a)
	}
}

// Resume lets an app that was rolled back take releases again.
func Resume(a *model.App) {
	if a.IsUndoing() {
		attempts.Abandon(a, "was resumed")
	}
	a.Record.Resume()
	if a.Ring != nil {
		a.Ring.Record.RetryRing()
	}
}
