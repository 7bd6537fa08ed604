package model

import (
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Resyncs reports whether the app is synced again after its depends-on dependencies.
func (a *App) Resyncs() bool {
	return len(a.Node.Needs) > 0 && a.Node.Policy.Resync != v1alpha1.ResyncNever && !a.SyncedByOthers() && !a.Live.KeepsDataInHook()
}

// OwesHooks reports whether the app's hooks must run before a dependent ships a release. Argo CD does not compare hooks, so any commit may have changed them.
func (a *App) OwesHooks(release int64) bool {
	rec := a.Record
	if rec == nil || rec.HooksRanAt == nil {
		return false
	}
	// It takes no older release than it has, and a partial sync can have moved it on without its hooks.
	first, last := release, max(release, rec.Deployed)
	ranIn := func(live int64) bool {
		return first <= live && live <= last && slices.Equal(a.TargetAt(live).Revisions, rec.HooksRanAt)
	}
	target := a.TargetAt(last)
	isNew := target.Known() && !slices.ContainsFunc(a.World.Ledger.Live, ranIn) && a.WithSpec(target.Spec) != nil
	syncsUnasked := !a.NeedsRequest() && !a.Suspended() && !a.SyncedByOthers()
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
		if need := a.World.Nodes[id]; need != nil && (need.Cluster == nil || need.Cluster == a.Cluster) && need.OwesHooks(attempt.Release) && a.NeedsOwnSync(attempt.Target) {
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
	return !a.NeedsOwnSync(target) && a.Inherited() == nil
}
