package observe

import (
	"cmp"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

func openRecord(a *model.App) {
	recreated := a.Record.UID != "" && a.Record.UID != string(a.Live.UID)
	if a.Record.Name == "" || recreated {
		startRecord(a)
	}
	a.Record.UID = string(a.Live.UID)
	w := a.World
	if editedSince := w.Snapshot.AppGraph.Generation != w.Status.ObservedGeneration; editedSince && a.Record.Failure != nil {
		a.Record.AttemptedAt = nil
	}
}

// startRecord syncs nothing that is already in place. The app may have had a record that is lost, so it
// assumes the careful thing: gates have not passed, and an app that we rolled back is to stay there.
func startRecord(a *model.App) {
	w, last := a.World, a.Live.LastOperation()
	*a.Record = record.Record{AppStatus: v1alpha1.AppStatus{Name: a.ID, Against: w.Status.Syncs, PruneOwed: last.DefersPrune()}}
	rec := a.Record
	rec.KnownFrom, rec.Automated = w.Newest(), a.Live.WasAutomated()
	if uid, run, _ := model.ParseRunID(last.Run()); uid == string(w.Snapshot.AppGraph.UID) {
		w.Status.LastRun, w.Status.LastRelease = max(w.Status.LastRun, run), max(w.Status.LastRelease, last.Release())
	}
	if !a.Live.NeverSynced() {
		// It may have any commit that is known, so it takes none that is older.
		rec.Deployed = w.Newest()
		// It may even have one that no release has yet, which only a refresh can tell.
		if newest := a.RevisionsAt(w.Newest()); newest != nil && !slices.Equal(newest, last.Revisions()) {
			rec.OutOfBand, rec.OutOfBandSync = true, record.OutOfBandSync{Revisions: last.Revisions(), Forward: true}
		}
	}
	if !last.InFlight() {
		rec.Operation = last.ID()
	}
	noteAutoSynced(a)
	if a.Live.HasLiveHook() {
		rec.HooksRanAt = []string{unknownRevision}
	}
	firstLook := len(w.Snapshot.Status.Apps) == 0
	inPlace := !a.Live.NeverSynced() || firstLook && len(a.Live.Status.Resources) > 0
	// An app that was unwell before any AppGraph came holds up no more than it did then.
	leftAsFound := firstLook && !last.Ours() && last.EndedBefore(w.Snapshot.AppGraph.CreationTimestamp) && a.Live.Status.Health.Status != argoapi.Progressing
	switch {
	case last.InFlight():
		rec.Unverified, rec.RolledBack = !last.Prune(), last.AfterRollback()
	case last.RefusedRollback() && a.Live.Differs(false):
		// It has taken the place of the operation before it, which may have been a rollback too.
		rec.RolledBack = true
	case last.Rollback() && !last.RefusedRollback() || last.AfterRollback():
		noteRollback(a, last.Revisions())
	case a.NotReady() == "" && inPlace:
		noteReleased(a, a.Compared())
	case a.Live.LastSyncFailed():
		rec.Unverified, rec.SyncOwed = true, true
		noteFailedSync(a, firstLook)
	case last != nil && !leftAsFound:
		rec.Unverified = true
	}
	if inPartByHand := last != nil && !last.Full() && !last.DryRun() && !last.Ours() && !last.Operation.InitiatedBy.Automated; inPartByHand {
		rec.Unverified = true
	} else if len(a.Node.Policy.After) > 0 && inPlace && !rec.RolledBack {
		rec.Unverified, rec.Applied = true, a.Released()
	}
}

const unknownRevision = ""

func noteAutomated(a *model.App) {
	rec := a.Record
	holdIsToBegin := a.World.Spec().Hold != nil && a.World.Status.Hold == nil
	rec.Automated = (rec.Automated || a.Live.AutoSyncs()) && (a.Held() || holdIsToBegin)
}

// noteDroppedEdges keeps the old order, which removal must respect too.
func noteDroppedEdges(a *model.App) {
	if a.Record.Needs == a.Place.Needs {
		return
	}
	before, now := a.World.Ledger.NeedLists[a.Record.Needs], a.Node.Needs
	a.Record.Needs = a.Place.Needs
	for _, id := range before {
		if _, stays := slices.BinarySearch(now, id); !stays && !slices.Contains(a.Record.Dropped, id) {
			a.Record.Dropped = append(slices.Clone(a.Record.Dropped), id)
		}
	}
}

// notePlace acts on edits of the order, the project and the gates.
func notePlace(a *model.App) {
	rec, attempt := a.Record, a.Record.Attempt
	place := argoapi.Hash(a.Place.Ancestry, a.Live.Project())
	if last := len(rec.Specs) - 1; rec.Place != "" && rec.Place != place && last >= 0 {
		// No operation can pin an order or a project, so the older releases are void.
		present := rec.Specs[last]
		present.From = max(present.From, a.World.Newest())
		rec.Specs = []record.SpecVersion{present}
	}
	basis := argoapi.Hash(place, a.Place.BeforeHash)
	if rec.Basis != "" && rec.Basis != basis {
		keepOffers(a, func(v1alpha1.Offer) bool { return false })
		if attempt != nil && !attempt.Begun() && attempt.Action != record.RollBack {
			Abandon(a, "has had its gates or its place in the order changed")
		}
	}
	rec.Place, rec.Basis = place, basis
	if attempt = rec.Attempt; attempt != nil && attempt.After != a.Place.AfterHash {
		attempt.After = a.Place.AfterHash
		leaveRun(a)
	}
}

// forgiveExpiredJobs lets the outcome of a Job stand for as long as its app stays as it was when it was seen Ready.
func forgiveExpiredJobs(a *model.App) {
	attempt := a.Record.Attempt
	seenReady := !a.Record.Unverified && !a.HasChange() || attempt != nil && attempt.Stage >= record.AtGatesAfter && attempt.Equal(a.Compared())
	if seenReady {
		a.Live = a.Live.WithoutExpiredJobs(a.Accepts())
	}
}

// noteReleased moves the record to a target, and keeps the revisions of its last sync if they are others.
func noteReleased(a *model.App, target record.Target) {
	rec := a.Record
	synced := cmp.Or(rec.LastSynced, argoapi.Short(rec.Revisions))
	if last := a.Live.LastOperation(); last.Succeeded() && last.Full() {
		synced = argoapi.Short(last.Revisions())
	}
	if synced == argoapi.Short(target.Revisions) {
		synced = ""
	}
	if rec.AutoSyncedAt == "" && rec.Revisions != nil {
		rec.AutoSyncedAt = argoapi.Hash(rec.Revisions...)
	}
	if rec.First.Spec != target.Spec {
		rec.First = target
	}
	rec.Revisions, rec.Spec, rec.LastSynced, rec.PendingSince = target.Revisions, target.Spec, synced, nil
}

// passRelease lets a later release count for those since the last that passed, unless the app has gates.
func passRelease(a *model.App, release int64) {
	rec, live := a.Record, a.World.Ledger.Live
	previous := rec.Passed.Newest()
	for _, earlier := range live {
		skipped := previous != 0 && previous < earlier && earlier < release && !model.HasGates(a.Node)
		if skipped || earlier == release {
			rec.Passed = rec.Passed.With(earlier)
		}
	}
}
