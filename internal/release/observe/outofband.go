package observe

import (
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/rollback"
)

// A sync by anyone else proves nothing: the app must be seen Ready, and pass the gates after it.
// Once a refresh has told where the sync went, it either counts as deployed or as a rollback.

func noteOutOfBandSync(a *model.App, last *argoapi.OperationState) {
	rec, w := a.Record, a.World
	if wasOurs := a.Stored.Name != "" && !a.SyncedByOthers(); wasOurs {
		w.Bypasses, w.Urgent = append(w.Bypasses, bypassBy(a, last)), true
	}

	if awaitsIt := rec.Attempt.At(record.Verifying) && a.SyncedByOthers(); !awaitsIt {
		attempts.Abandon(a, "was synced by "+last.Initiator())
	}
	if a.IsUndoing() && (rec.Undo.Applied || rec.Undo.Repeated && last.Full()) {
		yieldUndoTo(a, last)
	}
	rec.RepeatNoUndo()
	rec.Touch(rec.DiffersFrom)
	rec.BeginOutOfBand(record.OutOfBandSync{
		Full: last.Full(), Newest: w.Newest(), Unwatched: w.Snapshot.Memory.Notes == nil && !last.InFlight(),
		Forward: !last.Full() || last.Ours() || last.Operation.InitiatedBy.Automated || namesOwnTarget(a.Live, last.Operation.Sync),
	})
}

// yieldUndoTo ends a rollback that has been started. Rolling back again would undo what a person has done since.
func yieldUndoTo(a *model.App, last *argoapi.OperationState) {
	attempts.EndUndo(a, "was synced by "+last.Initiator()+" meanwhile")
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
	rec, hidden := a.Record, hiddenSync(a)
	if hidden == nil {
		return
	}
	wasSeenToBegin, isOurs := rec.InFlight && rec.SyncOwed, hidden.Initiator() == argoapi.Username
	if wasSeenToBegin || isOurs && rec.Attempt != nil {
		return
	}
	noteOutOfBandSync(a, hidden)
	followOutOfBandSync(a, hidden, isOurs)
	rec.SucceedSync()
}

func bypassBy(a *model.App, last *argoapi.OperationState) model.Bypass {
	bypass := model.Bypass{App: a.ID, By: last.Initiator(), Revisions: last.Revisions(), Partial: !last.Full(), WaitedFor: a.Record.WaitsFor}
	// Argo CD shows an operation as running before it has resolved the revisions.
	isResolved := !last.Pending() && last.SyncResult != nil && bypass.Revisions != nil
	if !isResolved && namesOwnTarget(a.Live, last.Operation.Sync) {
		bypass.Revisions = a.Revisions
	}
	bypass.Commit = a.CommitOf(record.Target{Revisions: bypass.Revisions, Spec: a.Spec}, a.Stored.Revisions)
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

func followOutOfBandSync(a *model.App, last *argoapi.OperationState, isKnownForward bool) {
	revisions, asked := last.Revisions(), last.Operation.Sync
	hasSources := asked.Source != nil || asked.Sources != nil
	hasOtherSources := hasSources && !last.Ours() && !a.Live.Targets(revisions)
	a.Record.ResolveOutOfBand(revisions, hasOtherSources, isKnownForward || slices.Equal(revisions, a.Revisions))
}

func placeOutOfBandSync(a *model.App) {
	rec := a.Record
	if !rec.OutOfBand || a.Live.LastOperation().InFlight() || !a.Refreshed() || a.Found() == nil || a.Uncut {
		return
	}
	sync := rec.OutOfBandSync
	rec.EndOutOfBand()
	if sync.Full && wentBack(a, sync) {
		pinByHand(a, sync.Revisions)
		return
	}
	rec.TakeNoneBefore(a.World.Newest())
	first := min(a.FirstReleaseWith(sync.Revisions), rec.Deployed)
	rec.TakeBackFrom(first)
	if !sync.Forward {
		// A commit that nobody saw at the head may be older than every release.
		rec.TakeBackAll()
	}
	a.Record.KeepOffers(func(offer v1alpha1.Offer) bool { return offer.Release >= rec.Deployed })
	switch {
	case !sync.Full:
	case rec.SyncOwed && a.Live.LastSyncFailed() && !rec.RolledBack:
		noteFailedSync(a, false)
	case !rec.SyncOwed:
		noteAgainst(a)
		countSync(a)
	}
}

// pinByHand keeps what the sync is known to have applied, so that the app is healed to that.
func pinByHand(a *model.App, revisions []string) {
	applied := a.Record.Applied
	rollback.Pin(a, revisions)
	if applied.Known() {
		a.Record.ApplyTarget(applied)
	}
}

// wentBack tells a rollback from a sync to what was the newest commit at the time.
func wentBack(a *model.App, sync record.OutOfBandSync) bool {
	went, head := sync.Revisions, a.Found()
	switch {
	case sync.OtherSources:
		return true
	case sync.Forward || slices.Equal(went, head):
		return false
	case !sync.Unwatched || a.Live.MovedOnFrom(went) || a.Record.HasReplaced(went):
		return true
	}
	// With nobody watching, a commit may have followed the sync.
	isLastKnown := func(revisions []string) bool {
		return slices.Equal(revisions, a.Record.Revisions) || slices.Equal(revisions, a.RevisionsAt(sync.Newest))
	}
	ofEarlierRelease := slices.ContainsFunc(a.World.Ledger.Live, func(release int64) bool { return slices.Equal(a.RevisionsAt(release), went) })
	return isLastKnown(head) || ofEarlierRelease && !isLastKnown(went)
}
