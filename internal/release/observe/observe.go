// Package observe is the first stage of a round: it enters what has happened in the records.
package observe

import (
	"github.com/syncdag/syncdag/internal/release/departures"
	"github.com/syncdag/syncdag/internal/release/gates"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/revisions"
	"github.com/syncdag/syncdag/internal/release/rings"
	"github.com/syncdag/syncdag/internal/release/rollback"
	"github.com/syncdag/syncdag/internal/release/runs"
	"github.com/syncdag/syncdag/internal/store/migrate/records"
)

// Update brings the releases, the records and the notes up to date.
func Update(w *model.World) {
	for _, a := range w.Sorted {
		if a.Live != nil {
			revisions.TakeNotes(a)
		}
	}
	revisions.RecallEarlierSpecs(w)
	if w.Snapshot.Ledger == nil {
		records.Migrate(w)
	}
	departures.Note(w)
	started := openRecords(w)
	departures.FindSuccessors(w, func(a *model.App) bool { return started[a] })
	departures.KeepGates(w)
	departures.AddDeletions(w)
	for _, a := range w.Apps {
		revisions.RecallReleasedSpec(a)
		notePlace(a)
		noteDroppedEdges(a)
		noteOperation(a)
		rollback.Note(a)
		forgiveExpiredJobs(a)
	}
	w.Ledger.NeedLists = w.Snapshot.Layout.NeedLists
	for _, ring := range w.Rings {
		openRing(ring)
	}
	rings.RememberGone(w)
	takeRequest(w)
	hasCut := revisions.Cut(w)
	runs.NoteStops(w)
	gates.CountApprovals(w)
	noteOwedHooks(w)
	for _, a := range w.ParentsFirst {
		revisions.BindSpec(a, hasCut)
		placeOutOfBandSync(a)
		rollback.Follow(a)
		noteLaterDrop(a)
		advance(a)
		noteComparison(a)
	}
	for _, ring := range w.Rings {
		rings.LendRelease(ring)
		rings.Examine(ring)
		advance(ring.App)
		rings.ExcuseGate(ring)
	}
	for _, a := range w.Leaving {
		advance(a)
	}
	rollback.Conclude(w)
	runs.EndLost(w)
	for _, ring := range w.Rings {
		rings.JudgeClusters(ring)
	}
	rings.ShowPlaces(w)
	departures.Settle(w)
	departures.AddDeparting(w)
	for _, a := range w.Departing {
		followDeparting(a)
	}
	noteAppliedRules(w)
	noteOwedHooks(w)
	noteWhatFollows(w)
	noteCompleteReleases(w)
	if hasCut || len(w.Ledger.Live) > 1 && revisions.AllAtRest(w) {
		revisions.Retire(w)
	}
}

// noteLaterDrop comes in every round, as a leftover can return to git and leave again while its app is not at rest.
func noteLaterDrop(a *model.App) {
	if a.Record.Dropping.IsKnown() && a.MayHaveDroppedLater() {
		a.Record.ForgetDropping()
	}
}
