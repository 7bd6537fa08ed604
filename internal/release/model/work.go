package model

import (
	"cmp"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Work is a reason for an app to make an attempt.
type Work int

// The reasons. Those from NeverSynced to HooksOwed call for a sync.
const (
	NoWork Work = iota
	Approved
	AskedFor
	NewSpec
	SyncedOutOfBand
	NeverSynced
	LastSyncFailed
	Differs
	NewRevision
	DependencySynced
	HooksOwed
	NotSeenReady
)

// Pending says why the app has work of its own, whatever may be in the way.
func (a *App) Pending() Work {
	rec := a.Record
	hasUncomparedSpec := !a.Current || rec.Spec != "" && rec.Spec != a.Spec && !a.Refreshed()
	owesNothing := rec.DiffersFrom == 0 && !rec.Unverified && rec.Failure == nil && a.ResyncFrom() == nil && a.HooksFor == 0
	switch {
	case a.Granted() != nil:
		return Approved
	case rec.Asked != nil:
		return AskedFor
	case hasUncomparedSpec:
		return NewSpec
	case rec.OutOfBand:
		return SyncedOutOfBand
	case owesNothing:
		return NoWork
	}
	return cmp.Or(a.SyncReason(a.Compared()), NotSeenReady)
}

// HasWork reports whether anything is Pending.
func (a *App) HasWork() bool { return a.Pending() != NoWork }

// NeedsSync is the one rule for whether the app needs a sync to have a target.
func (a *App) NeedsSync(target record.Target) bool { return a.SyncReason(target) != NoWork }

// NeedsOwnSync is NeedsSync apart from the app's dependencies and dependents.
func (a *App) NeedsOwnSync(target record.Target) bool { return a.ownSyncReason(target) != NoWork }

// SyncReason says why the app NeedsSync.
func (a *App) SyncReason(target record.Target) Work {
	switch reason := a.ownSyncReason(target); {
	case reason != NoWork:
		return reason
	case a.ResyncFrom() != nil:
		return DependencySynced
	case a.HooksFor != 0:
		return HooksOwed
	}
	return NoWork
}

func (a *App) ownSyncReason(target record.Target) Work {
	takesAnyRevision := a.Node.Trigger == v1alpha1.TriggerAnyRevision && a.Record.Spec != ""
	switch {
	case a.owesFirstSync():
		return NeverSynced
	case a.Record.SyncOwed || a.Live.LastSyncFailed():
		return LastSyncFailed
	case a.differsFrom(target):
		return Differs
	case takesAnyRevision && !a.Holds(target) && !a.SyncedByOthers():
		return NewRevision
	}
	return NoWork
}

// owesFirstSync is false for an Application that was made anew over its own resources, if a sync would delete a hook's data.
// Auto-sync waits for a difference.
func (a *App) owesFirstSync() bool {
	return a.Live.NeverSynced() && (!a.Live.KeepsDataInHook() || a.Live.SharedResources() != nil)
}

// Busy reports an app that has not passed all that is known of it.
func (a *App) Busy() bool {
	return a.Record.Attempt != nil || a.Record.DiffersFrom != 0 || a.Follows != "" || a.HasWork() || a.UnappliedBy() != nil
}

// Holds reports whether a target is known to be what was last applied.
func (a *App) Holds(target record.Target) bool {
	asReleased := !a.Record.Unverified && target.Equal(a.Record.Released())
	return asReleased || target.Equal(a.Record.Applied) || target.Spec == a.Spec && a.Live.SyncedTo(target.Revisions)
}

// differsFrom takes an unknown difference for one. Argo CD compares only with the newest commit.
func (a *App) differsFrom(target record.Target) bool {
	if !a.Compared().Equal(target) {
		return !a.Holds(target)
	}
	return a.ShowsDifference(target) && (!a.Holds(target) || !a.MayDiffer())
}

// ShowsDifference reports one that a sync to the compared target is to remove.
func (a *App) ShowsDifference(target record.Target) bool {
	return a.Live.Differs(a.Prunes() && !a.leftoversAreDeferred(target))
}

// leftoversAreDeferred reports that they wait for a prune of their own, and so are no reason to sync.
func (a *App) leftoversAreDeferred(target record.Target) bool {
	if !a.Record.PruneOwed {
		return false
	}
	unchanged := a.Record.LastingDifference == a.difference
	pruneFailed := a.Live.LastOperation().Prune() && a.Live.LastOperation().Failed()
	triedAgain := pruneFailed && (a.Record.Asked != nil || a.World.Asks(a.ID))
	return (unchanged || a.Holds(target)) && !triedAgain
}

// DiffersAsEver reports an app whose only reason to be synced is a difference that outlasted its last sync.
func (a *App) DiffersAsEver() bool {
	rec := a.Record
	sound := rec.IsSound() && a.Follows == "" && a.ResyncFrom() == nil
	return sound && rec.LastingDifference != "" && rec.LastingDifference == a.Live.Difference(a.Prunes())
}

// IsShownToHave reports a status that can be believed, is about a target, and gives no reason to sync to that.
func (a *App) IsShownToHave(target record.Target) bool {
	return target.Equal(a.Compared()) && a.Fresh() && !a.NeedsSync(target)
}

// Reverted reports that a later commit has undone the change which the app was to get.
func (a *App) Reverted(target record.Target) bool {
	compared := a.Compared()
	return a.Record.DiffersFrom != 0 && compared.Known() && !a.NeedsOwnSync(compared) && a.NeedsOwnSync(target)
}

// AtRest reports a selected app that has been released with just what Argo CD last compared, and has nothing against it.
func (a *App) AtRest() bool {
	return a.Record != nil && a.Record.IsSound() && a.Record.Attempt == nil && !a.HasChange()
}

// IsIdle reports that no operation but a prune is under way.
func (a *App) IsIdle() bool {
	last := a.Live.LastOperation()
	return !last.InFlight() || last.Prune()
}
