// Package observe is the first stage of a round: it enters what has happened in the records.
//
// What is merely seen can add doubt. Only an attempt passes a release that changes an app, or clears a failure.
package observe

import (
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/store/migrate/records"
)

// Update brings the releases, the records and the notes up to date.
func Update(w *model.World) {
	for _, a := range w.Sorted {
		if a.Live != nil {
			takeNotes(a)
		}
	}
	recallEarlierSpecs(w)
	if w.Snapshot.Ledger == nil {
		records.Migrate(w)
	}
	for _, a := range w.Apps {
		openRecord(a)
		recallReleasedSpec(a)
		notePlace(a)
		noteAutomated(a)
		noteDroppedEdges(a)
		noteOperation(a)
		forgiveExpiredJobs(a)
	}
	w.Ledger.NeedLists = w.Snapshot.Layout.NeedLists
	for _, ring := range w.Rings {
		openRing(ring)
	}
	takeRequest(w)
	hasCut := cutRelease(w)
	noteStoppedAndLostRuns(w)
	noteApprovals(w)
	noteOwedHooks(w)
	for _, a := range w.ParentsFirst {
		bindSpec(a, hasCut)
		placeOutOfBandSync(a)
		dropImpossibleUndo(a)
		resumeIfCorrected(a)
		advance(a)
		noteComparison(a)
	}
	for _, ring := range w.Rings {
		lendRelease(ring)
		advance(ring.App)
	}
	undoFailedReleases(w)
	noteFinishedRuns(w)
	for _, ring := range w.Rings {
		noteClusters(ring)
	}
	notePlacesInFleet(w)
	noteOwedHooks(w)
	noteWhatFollows(w)
	noteCompleteReleases(w)
	if hasCut || len(w.Ledger.Live) > 1 && isAtRest(w) {
		retireReleases(w)
	}
}
