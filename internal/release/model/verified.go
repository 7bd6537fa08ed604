package model

import (
	"github.com/syncdag/syncdag/internal/release/record"
)

// Verified returns the releases that the apps after a node may take, as far as that node goes.
func (a *App) Verified() record.Releases {
	live, rec := a.World.Ledger.Live, a.Record
	switch {
	case a.IsBroken():
		return nil
	case a.Node.Join != "" || a.OrdersNothing():
		return live
	case rec == nil && a.Refreshed() && a.AwaitedParent() == nil:
		return live.Below(a.Notes.Answered.Release + 1)
	case rec == nil:
		return nil
	}
	return rec.Passed.Below(a.Confirmed(rec.Passed.Newest()) + 1)
}

// AwaitedParent returns a selected parent that has yet to change an app outside the selection, unless it waits for that app itself.
func (a *App) AwaitedParent() *App {
	if a.Live == nil || a.OrdersNothing() {
		return nil
	}
	parent := a.UnappliedBy()
	if parent == nil || parent.Record == nil || a.World.Snapshot.Layout.Deployed.Descendants(a.ID)[parent.ID] {
		return nil
	}
	return parent
}

// IsBroken reports a node that lets no release through, whatever it has passed.
func (a *App) IsBroken() bool {
	switch rec := a.Record; {
	case a.Node.Join != "":
		return a.Node.Fault != nil
	case a.OrdersNothing():
		return false
	case rec == nil:
		return a.NotReady() != ""
	case a.Node.Fault != nil || a.Node.PendingSet != "" || a.World.Snapshot.Contested[a.ID] != "":
		return true
	default:
		mayBeRollback := rec.OutOfBand && (!rec.OutOfBandSync.Forward || rec.OutOfBandSync.OtherSources) || rec.Attempt.Begun() && rec.Attempt.Action == record.RollBack
		return mayBeRollback || rec.RolledBack
	}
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
