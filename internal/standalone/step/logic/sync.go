package logic

import (
	"github.com/syncdag/syncdag/internal/argoapi"
)

// SyncReason is the one rule for whether an app needs a sync: it says why, or returns "".
// followed is a dependency that is synced in the same run, where the app is to be resynced after one.
func SyncReason(app *argoapi.Application, target Target, prune bool, followed string) string {
	switch {
	case target.reverted(app):
		return ""
	case app.NeverSynced():
		return "it has never been synced"
	case app.LastSyncFailed():
		return "its last sync failed"
	case target.differs(app, prune):
		return "it differs from " + argoapi.Short(target.Revisions)
	case followed != "":
		return "it follows " + followed
	}
	return ""
}

// reverted reports that a later commit has undone the target's change, which not even a resync may bring back.
func (t Target) reverted(app *argoapi.Application) bool {
	return t.Action == Sync && t.MovedOn(app) && !t.reached(app) && app.LastOperation().Succeeded() && !app.Differs(false)
}

// differs reports a difference from the target that a sync would remove.
func (t Target) differs(app *argoapi.Application, prune bool) bool {
	if last := app.LastOperation(); last.DefersPrune() && !last.Failed() && app.SyncedTo(t.Revisions) {
		prune = false
	}
	if t.MovedOn(app) {
		return app.Differs(prune) && (!t.reached(app) || prune && t.Leftovers)
	}
	accepted := t.Accept.OutOfSync && app.SyncedTo(t.Revisions)
	return app.Differs(prune) && !accepted
}

// autoSyncWouldApply reports a difference for which auto-sync would apply the app.
// Applying an app for any other reason would only reset what its ignoreDifferences protects.
func (t Target) autoSyncWouldApply(app *argoapi.Application, prune bool) bool {
	// Argo CD can show another app's resource as Synced. Unless it is applied, it goes with that app.
	takesOver := app.NeverSynced() && app.SharedResources() != nil
	return takesOver || t.differs(app, prune) || t.MovedOn(app) && !t.reached(app)
}
