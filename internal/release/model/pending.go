package model

import (
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Pending says why the app has work of its own, whatever may be in the way. It returns "" where it has none.
func (a *App) Pending() string {
	rec := a.Record
	switch {
	case a.Granted() != nil:
		return argoapi.Short(a.Granted().Revisions) + " was " + a.Granted().Approved
	case rec.Asked != nil:
		return "it was asked for"
	case !a.Current || rec.Spec != "" && rec.Spec != a.Spec && !a.Refreshed():
		return "its spec is new"
	case rec.OutOfBand:
		return "it was synced by someone else"
	case rec.DiffersFrom == 0 && !rec.Unverified && rec.Failure == nil && a.ResyncFrom() == nil && a.HooksFor == 0:
		return ""
	}
	if reason := a.SyncReason(a.Compared()); reason != "" {
		return reason
	}
	return "its last sync has yet to be seen Ready"
}

// Busy reports an app that has not passed all that is known of it.
func (a *App) Busy() bool {
	return a.Record.Attempt != nil || a.Record.DiffersFrom != 0 || a.Follows != "" || a.Pending() != "" || a.UnappliedBy() != nil
}

// Resyncs reports whether the app is synced again after its depends-on dependencies.
func (a *App) Resyncs() bool {
	return len(a.Node.Needs) > 0 && a.Node.Policy.Resync != v1alpha1.ResyncNever && !a.SyncedByOthers() && !a.Live.KeepsDataInHook()
}

// OwesHooks reports whether the app's hooks must run before a dependent ships a release. Argo CD does not compare hooks, so any commit may have changed them.
func (a *App) OwesHooks(release int64) bool {
	rec := a.Record
	if rec == nil || rec.HooksRanAt == nil || rec.Deployed > release {
		return false
	}
	target := a.TargetAt(release)
	isNew := target.Known() && !slices.Equal(target.Revisions, rec.HooksRanAt) && a.WithSpec(target.Spec) != nil
	syncsUnasked := !Paused(*a.World.Spec()) && a.Node.Trigger != v1alpha1.TriggerManual && !a.Suspended() && !a.TurnedOff() && !a.SyncedByOthers()
	return isNew && syncsUnasked && !a.Live.KeepsDataInHook()
}

// OwesOnlyHooks reports an app that has no other reason for a sync.
func (a *App) OwesOnlyHooks() bool {
	return a.HooksFor != 0 && a.Record.Passed.Has(a.HooksFor) && a.Record.DiffersFrom == 0 && a.ResyncFrom() == nil
}

// AwaitedHooks returns the dependencies whose hooks the app's sync waits for.
func (a *App) AwaitedHooks() (dependencies []*App) {
	attempt := a.Record.Attempt
	if !attempt.At(record.Starting) || attempt.Action != record.Sync || attempt.IgnoresDependencies {
		return nil
	}
	for _, id := range a.Node.Needs {
		// An app of a ring is synced only in its cluster's turn.
		if need := a.World.Nodes[id]; need != nil && (need.Cluster == nil || need.Cluster == a.Cluster) && need.OwesHooks(attempt.Release) && a.OwnSyncReason(attempt.Target) != "" {
			dependencies = append(dependencies, need)
		}
	}
	return dependencies
}

// ResyncFrom returns the dependency with the oldest release among those that were synced after the app, or nil.
func (a *App) ResyncFrom() (found *App) {
	for _, id := range a.Node.Needs {
		dependency := a.World.Nodes[id]
		syncedLater := dependency != nil && dependency.Record != nil && dependency.Record.Sync > a.Record.Against
		if syncedLater && (found == nil || dependency.Record.Deployed < found.Record.Deployed) {
			found = dependency
		}
	}
	if found == nil || !a.Resyncs() {
		return nil
	}
	return found
}

// NeedsNoGate reports an app behind a gate that a sync to the target cannot change: it has no difference from that, and no hook.
// The commit could add the first hook, which Argo CD would not show, so such a sync must run none.
func (a *App) NeedsNoGate(target record.Target) bool {
	isBehindGate := len(a.Node.Policy.Before) > 0 || a.Cluster != nil && len(a.Ring.Layout.Before) > 0
	if !isBehindGate || a.Record.HooksRanAt != nil || !target.Equal(a.Compared()) {
		return false
	}
	return a.OwnSyncReason(target) == "" && a.Inherited() == nil
}

// SyncReason is the one rule for whether the app needs a sync to have a target: it says why, or returns "".
func (a *App) SyncReason(target record.Target) string {
	switch reason := a.OwnSyncReason(target); {
	case reason != "":
		return reason
	case a.ResyncFrom() != nil:
		return "a dependency was synced after it"
	case a.HooksFor != 0:
		return "a dependent is about to ship, and its hooks have not run at that commit"
	}
	return ""
}

// OwnSyncReason is SyncReason apart from the app's dependencies.
func (a *App) OwnSyncReason(target record.Target) string {
	switch {
	case a.Live.NeverSynced():
		return "it has never been synced"
	case a.Record.SyncOwed || a.Live.LastSyncFailed():
		return "its last sync failed"
	case a.differsFrom(target):
		return "it differs from " + argoapi.Short(target.Revisions)
	case a.Node.Trigger == v1alpha1.TriggerAnyRevision && a.Record.Spec != "" && !a.Holds(target) && !a.SyncedByOthers():
		return "it has the new revision " + argoapi.Short(target.Revisions)
	}
	return ""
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
	sound := !rec.Unverified && rec.Failure == nil && a.Follows == "" && a.ResyncFrom() == nil
	return sound && rec.LastingDifference != "" && rec.LastingDifference == a.Live.Difference(a.Prunes())
}

// HasNewTry reports whether a failed app has something else to try than what failed.
func (a *App) HasNewTry() bool {
	failure := a.Record.Failure
	if a.Follows != "" || a.Granted() != nil || a.Record.Asked != nil || !a.Current {
		return true
	}
	if a.HasTried(a.Compared()) {
		return false
	}
	return !failure.Final || a.World.Newest() > failure.Release || a.ReleasesWith(a.Compared()) == nil
}

const (
	firstBackoff = 5 * time.Second
	// MaxBackoff is the longest pause between self-heals, and between attempts that nobody asked for.
	MaxBackoff = 10 * time.Minute
)

// BackoffEnds is when a failed attempt or a self-heal may be repeated.
func (a *App) BackoffEnds() time.Time {
	if a.Record.AttemptedAt == nil {
		return a.World.Now
	}
	return a.Record.AttemptedAt.Add(min(firstBackoff<<min(max(a.Record.Attempts-1, 0), 10), MaxBackoff))
}

// PeriodicPause is the one that retryAfter sets after the app's failures in a row, or 0.
func (a *App) PeriodicPause() time.Duration {
	const maxDoublings = 4
	return a.Node.Policy.RetryAfter.Or(0) << min(max(a.Record.Attempts-1, 0), maxDoublings)
}

// RetryAt is when a failure is tried again with nothing having changed. It is zero for never.
func (a *App) RetryAt() time.Time {
	failure, pause := a.Record.Failure, a.PeriodicPause()
	hasMended := !a.Record.SyncOwed && a.NotReady() == ""
	switch {
	case failure.Final:
		return time.Time{}
	case !failure.Tried || hasMended:
		return a.BackoffEnds()
	case pause == 0:
		return time.Time{}
	case a.Record.AttemptedAt == nil:
		return a.World.Now
	}
	return a.Record.AttemptedAt.Add(pause)
}

// RetryIsDue reports whether RetryAt has come.
func (a *App) RetryIsDue() bool {
	at := a.RetryAt()
	return !at.IsZero() && !at.After(a.World.Now)
}

// StaysFailed reports an app that has failed, and has nothing to try now.
func (a *App) StaysFailed() bool {
	return a.Record.Failure != nil && a.Record.Attempt == nil && !a.HasNewTry() && !a.RetryIsDue()
}

// UnappliedBy returns the highest parent that has a change to the app, or to an app above it, still to apply,
// or a set whose apps may come before it and are yet to be generated.
func (a *App) UnappliedBy() (found *App) {
	for child := a; child.Node.Parent != ""; child = a.World.Nodes[child.Node.Parent] {
		parent := a.World.Nodes[child.Node.Parent]
		hasApplied := parent.AtRest() || parent.IsBrokenApartFrom(a) || parent.Live.AppliedFor(child.ID, child.Live, parent.Live.Revisions())
		if parent.Node.PendingSet != "" || !hasApplied {
			found = parent
		}
	}
	return found
}

// IsBrokenApartFrom reports a parent that cannot be rendered, and has no repository in common with an app under it.
// So no commit of that app's can have changed its spec too, and it goes on with the one that it has.
func (a *App) IsBrokenApartFrom(child *App) bool {
	return a.Error != "" && a.Live.CannotBeRendered() && child.Live != nil && !a.Live.SharesRepository(child.Live)
}

// AtRest reports a selected app that has been released with just what Argo CD last compared.
func (a *App) AtRest() bool {
	rec := a.Record
	return rec != nil && rec.Attempt == nil && !rec.Unverified && !rec.RolledBack && rec.Failure == nil && !a.HasChange()
}

// IsShownToHave reports a status that can be believed, is about a target, and gives no reason to sync to that.
func (a *App) IsShownToHave(target record.Target) bool {
	return target.Equal(a.Compared()) && a.Fresh() && a.SyncReason(target) == ""
}

// Reverted reports that a later commit has undone the change which the app was to get.
func (a *App) Reverted(target record.Target) bool {
	compared := a.Compared()
	return a.Record.DiffersFrom != 0 && compared.Known() && a.OwnSyncReason(compared) == "" && a.OwnSyncReason(target) != ""
}
