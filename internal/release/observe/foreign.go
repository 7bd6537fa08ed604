package observe

import (
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
)

// A sync by anyone else proves nothing: the app must be seen Ready, and pass the gates after it.
// Once a refresh has told where the sync went, it either counts as deployed or as a rollback.

func noteForeignSyncBegan(a *model.App, last *argoapi.OperationState) {
	record, w := a.Record, a.World
	if wasOurs := a.Stored.Name != "" && !a.SyncedByOthers(); wasOurs {
		w.Bypasses, w.Urgent = append(w.Bypasses, bypassBy(a, last)), true
	}
	if awaitsIt := record.Attempt.At(model.Verifying) && a.SyncedByOthers(); !awaitsIt {
		Abandon(a, "was synced by "+last.Initiator())
	}
	if a.IsUndoing() && record.Undo.Applied {
		yieldUndoTo(a, last)
	}
	if last.Full() || !record.OffTarget {
		record.Foreign = model.ForeignSync{
			Full: last.Full(), Newest: w.Newest(), Unwatched: w.Snapshot.Memory.Notes == nil && !last.InFlight(),
			Forward: !last.Full() || last.Ours() || last.Operation.InitiatedBy.Automated || namesOwnTarget(a.Live, last.Operation.Sync),
		}
	}
	if last.Full() {
		record.SyncOwed, record.PruneOwed = true, false
	}
	record.Unverified, record.OffTarget, record.Applied = true, true, model.Target{}
}

// yieldUndoTo ends a rollback that has been started. Rolling back again would undo what a person has done since.
func yieldUndoTo(a *model.App, last *argoapi.OperationState) {
	endUndo(a, "was synced by "+last.Initiator()+" meanwhile")
}

// hiddenSync finds in the app's history a full sync that a lesser operation has replaced since the last round, or returns nil.
func hiddenSync(a *model.App) *argoapi.OperationState {
	historyHasGrown := a.Record.Deployments != 0 && a.Live.Deployments() > a.Record.Deployments
	if !historyHasGrown || a.Live.LastOperation().Full() {
		return nil
	}
	return a.Live.LastDeployment()
}

func noteHiddenSync(a *model.App) {
	record, hidden := a.Record, hiddenSync(a)
	if hidden == nil {
		return
	}
	wasSeenToBegin, isOurs := record.InFlight && record.SyncOwed, hidden.Initiator() == argoapi.Username
	if wasSeenToBegin || isOurs && record.Attempt != nil {
		return
	}
	noteForeignSyncBegan(a, hidden)
	followForeignSync(a, hidden)
	record.SyncOwed, record.Foreign.Forward = false, record.Foreign.Forward || isOurs
}

func bypassBy(a *model.App, last *argoapi.OperationState) model.Bypass {
	bypass := model.Bypass{App: a.ID, By: last.Initiator(), Revisions: last.Revisions(), Partial: !last.Full(), WaitedFor: a.Record.WaitsFor}
	// Argo CD shows an operation as running before it has resolved the revisions.
	isResolved := !last.Pending() && last.SyncResult != nil && bypass.Revisions != nil
	if !isResolved && namesOwnTarget(a.Live, last.Operation.Sync) {
		bypass.Revisions = a.Revisions
	}
	for _, gate := range a.Node.Policy.Before {
		bypass.Gates = append(bypass.Gates, gate.Template)
	}
	return bypass
}

// namesOwnTarget reports a sync to whatever the app's sources point at.
func namesOwnTarget(app *argoapi.Application, sync argoapi.SyncOperation) bool {
	namesOther := func(revision string) bool {
		return revision != "" && !slices.ContainsFunc(app.Sources(), func(source argoapi.Source) bool {
			return source.TargetRevision == revision || source.TargetRevision == "" && revision == "HEAD"
		})
	}
	return !namesOther(sync.Revision) && !slices.ContainsFunc(sync.Revisions, namesOther)
}

func followForeignSync(a *model.App, last *argoapi.OperationState) {
	foreign, asked := &a.Record.Foreign, last.Operation.Sync
	foreign.Revisions = last.Revisions()
	hasSources := asked.Source != nil || asked.Sources != nil
	foreign.OtherSources = hasSources && !last.Ours() && !a.Live.Targets(last.Revisions())
	foreign.Forward = foreign.Forward || slices.Equal(foreign.Revisions, a.Revisions)
}

func placeForeignSync(a *model.App) {
	record := a.Record
	if !record.OffTarget || a.Live.LastOperation().InFlight() || !a.Refreshed() || found(a) == nil || a.Uncut {
		return
	}
	foreign := record.Foreign
	record.OffTarget, record.Foreign = false, model.ForeignSync{}
	if foreign.Full && wentBack(a, foreign) {
		noteRollback(a, foreign.Revisions)
		return
	}
	record.Deployed = max(record.Deployed, a.World.Newest())
	first := min(firstReleaseWith(a, foreign.Revisions), record.Deployed)
	record.Passed = record.Passed.Below(first)
	if !foreign.Forward {
		// A commit that nobody saw at the head may be older than every release.
		record.Passed = nil
	}
	keepOffers(a, func(offer v1alpha1.Offer) bool { return offer.Release >= record.Deployed })
	switch {
	case !foreign.Full:
	case record.SyncOwed && a.Live.LastSyncFailed() && !record.RolledBack:
		noteFailedSync(a, false)
	case !record.SyncOwed:
		noteAgainst(a)
		countSync(a)
	}
}

// wentBack tells a rollback from a sync to what was the newest commit at the time.
func wentBack(a *model.App, foreign model.ForeignSync) bool {
	went, head := foreign.Revisions, found(a)
	switch {
	case foreign.OtherSources:
		return true
	case foreign.Forward || slices.Equal(went, head):
		return false
	case !foreign.Unwatched || a.Live.MovedOnFrom(went):
		return true
	}
	// With nobody watching, a commit may have followed the sync.
	isLastKnown := func(revisions []string) bool {
		return slices.Equal(revisions, a.Record.Revisions) || slices.Equal(revisions, a.RevisionsAt(foreign.Newest))
	}
	ofEarlierRelease := slices.ContainsFunc(a.World.Ledger.Live, func(release int64) bool { return slices.Equal(a.RevisionsAt(release), went) })
	return isLastKnown(head) || ofEarlierRelease && !isLastKnown(went)
}
