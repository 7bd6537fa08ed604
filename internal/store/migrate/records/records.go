// Package records opens a status that was stored with no ledger.
package records

import (
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Migrate takes each record's revisions for its baseline, so nothing is synced that was left alone.
// Its unfinished runs are in no ledger, and so are deleted; their syncs are adopted.
func Migrate(w *model.World) {
	stored := slices.DeleteFunc(slices.Clone(w.Apps), func(a *model.App) bool { return a.Record.Name == "" })
	for _, a := range stored {
		rec := a.Record
		if !w.Status.HashesNulls {
			migrateHashes(a)
		}
		rec.SyncOwed = a.Live.LastSyncFailed() && rec.Failure != nil
		if rec.InFlight || rec.OutOfBand {
			rec.Operation, rec.InFlight, rec.OutOfBand = "", false, false
		}
	}
	// The number of a run that is about to be deleted must not be given again.
	w.Status.HashesNulls, w.Status.LastRun = true, max(w.Status.LastRun, w.Snapshot.RunsTaken)
	for _, a := range stored {
		migrateOffers(a)
	}
	for _, a := range stored {
		if len(a.Record.Offers()) == 0 && w.Newest() != 0 {
			a.Record.Deployed = w.Newest() + 1
		}
	}
}

// migrateHashes is for records whose spec hashes lack the nulls in Helm values. Otherwise such an app would look edited.
func migrateHashes(a *model.App) {
	rec, stored := a.Record, argoapi.WithoutNulls(a.Spec)
	if rec.Spec == stored {
		rec.Spec = a.Spec
	}
	if rec.Failure != nil && a.HasTried(record.Target{Revisions: a.Revisions, Spec: stored}) {
		failure := *rec.Failure
		failure.Target = a.TryOf(record.Target{Revisions: a.Revisions, Spec: a.Spec}, failure.Stopped)
		rec.Failure = &failure
	}
}

// migrateOffers makes each offer a release that only its app can take, and that all before that has passed.
// The one that Argo CD still compares with comes to the gate again by itself.
func migrateOffers(a *model.App) {
	asking, w := a.Record.Approval, a.World
	if asking == nil {
		return
	}
	for hash, encoded := range asking.Sources {
		a.Notes.KeepEncodedSpec(hash, encoded)
	}
	asking.Sources = nil
	asking.Offers = slices.DeleteFunc(asking.Offers, func(offer v1alpha1.Offer) bool {
		app := a.WithSpec(offer.Spec)
		comesAgain := offer.Approved == "" && a.Compared().Equal(record.Target{Revisions: offer.Revisions, Spec: offer.Spec})
		return app == nil || len(app.Sources()) != len(offer.Revisions) || comesAgain
	})
	if w.Ledger.Branches == nil {
		w.Ledger.Branches = map[string][]record.Commit{}
	}
	for i := range asking.Offers {
		offer, release := &asking.Offers[i], max(w.Status.LastRelease, w.Snapshot.ReleasesTaken)+1
		offer.Release, w.Status.LastRelease, w.Ledger.Live = release, release, w.Ledger.Live.With(release)
		branches := model.BranchKeys(a.WithSpec(offer.Spec).Sources())
		for place, branch := range branches {
			w.Ledger.Branches[branch] = append(w.Ledger.Branches[branch], record.Commit{Revision: offer.Revisions[place], From: release})
		}
		a.Record.Specs = append(a.Record.Specs, record.SpecVersion{Hash: offer.Spec, Branches: branches, From: release, Through: release})
		for id := range w.Snapshot.Layout.Graph.Ancestors(a.ID) {
			if rec := w.Nodes[id].Record; rec != nil {
				rec.Passed = rec.Passed.With(release)
			}
		}
	}
	if len(asking.Offers) > 0 {
		// This keeps the last spec from being extended over the offers of other apps.
		a.Record.Specs = append(a.Record.Specs, record.SpecVersion{From: w.Newest() + 1, Through: w.Newest()})
	}
}
