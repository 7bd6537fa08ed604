package observe

import (
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/departures"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/rollback"
)

// openRecords returns the apps that have got a new one.
func openRecords(w *model.World) (started map[*model.App]bool) {
	started = map[*model.App]bool{}
	for _, a := range w.Apps {
		isOfAnother := a.Record.UID != "" && a.Record.UID != string(a.Live.UID) || a.Record.Deletion != ""
		if a.Record.Name == "" || isOfAnother {
			openRecord(a)
			started[a] = true
			// A refresh from when it was last selected may have found a commit older than the one that it has now.
			a.Notes.Answered = model.Refresh{}
		}
		identify(a)
	}
	return started
}

func openRecord(a *model.App) {
	if kept := departures.KeptRecord(a); kept != nil {
		a.Record.Return(kept, a.World.Newest())
		return
	}
	startRecord(a)
}

func identify(a *model.App) {
	w := a.World
	holdIsToBegin := w.Spec().Hold != nil && w.Status.Hold == nil
	isAutomated := (a.Record.Automated || a.Live.AutoSyncs()) && (a.Held() || holdIsToBegin)
	a.Record.Identify(string(a.Live.UID), isAutomated)
	if w.WasEdited() && a.Record.Failure != nil {
		a.Record.EndBackoff()
	}
}

// firstRecord is what the app's last operation tells of it.
func firstRecord(a *model.App) (first record.Record) {
	w, last := a.World, a.Live.LastOperation()
	first.AppStatus = v1alpha1.AppStatus{Name: a.ID, Against: w.Status.Syncs, PruneOwed: last.DefersPrune()}
	first.Progress = record.Progress{KnownFrom: w.Newest(), Automated: a.Live.WasAutomated()}
	if !a.Live.NeverSynced() {
		// It may have any commit that is known, so it takes none that is older.
		first.Deployed = w.Newest()
		// It may even have one that no release has yet, which only a refresh can tell.
		if newest := a.RevisionsAt(w.Newest()); newest != nil && !slices.Equal(newest, last.Revisions()) {
			first.OutOfBand, first.OutOfBandSync = true, record.OutOfBandSync{Revisions: last.Revisions(), Forward: true}
		}
	}
	if !last.InFlight() {
		first.Operation = last.ID()
	}
	if a.Live.HasLiveHook() {
		first.HooksRanAt = []string{unknownRevision}
	}
	return first
}

// startRecord syncs nothing that is already in place. The app may have had a record that is lost, so it
// assumes the careful thing: gates have not passed, and an app that we rolled back is to stay there.
func startRecord(a *model.App) {
	w, rec, last := a.World, a.Record, a.Live.LastOperation()
	rec.Start(firstRecord(a))
	noteAutoSynced(a)
	if uid, run, _ := model.ParseRunID(last.Run()); uid == string(w.Snapshot.AppGraph.UID) {
		w.Status.LastRun, w.Status.LastRelease = max(w.Status.LastRun, run), max(w.Status.LastRelease, last.Release())
	}
	firstLook := len(w.Snapshot.Status.Apps) == 0
	inPlace := !a.Live.NeverSynced() || firstLook && len(a.Live.Status.Resources) > 0
	// An app that was unwell before any AppGraph came holds up no more than it did then.
	leftAsFound := firstLook && predatesAppGraph(a) && a.Live.Status.Health.Status != argoapi.Progressing
	switch {
	case last.InFlight() && last.AfterRollback():
		rec.AssumeRolledBack()
	case last.InFlight() && last.Prune():
	case last.InFlight():
		rec.Doubt()
	case last.RefusedRollback() && a.Live.Differs(false):
		// It has taken the place of the operation before it, which may have been a rollback too.
		rec.AssumeRolledBack()
	case last.Rollback() && !last.RefusedRollback() || last.AfterRollback():
		rollback.Pin(a, last.Revisions())
	case a.NotReady() == "" && inPlace && !a.Live.HealthMayBeStale():
		attempts.Release(a, a.Compared())
		rec.SeeLastingDifference(a.Live.Difference(a.Prunes()))
		noteLasting(a)
	case a.Live.LastSyncFailed():
		rec.OweSync()
		noteFailedSync(a, firstLook)
	case last != nil && !leftAsFound:
		rec.Doubt()
	}
	if inPartByHand := last != nil && !last.Full() && !last.DryRun() && !last.Ours() && !last.Operation.InitiatedBy.Automated; inPartByHand {
		rec.Doubt()
	} else if len(a.Node.Policy.After) > 0 && inPlace && !rec.RolledBack {
		rec.OweGates()
	}
	if isBehind := rec.Revisions == nil || rec.RolledBack; isBehind {
		noteApplied(a, last)
	}
}

// predatesAppGraph reports an app whose last operation was someone else's, and had ended before the AppGraph was made.
func predatesAppGraph(a *model.App) bool {
	last := a.Live.LastOperation()
	return !last.Ours() && last.EndedBefore(a.World.Snapshot.AppGraph.CreationTimestamp)
}

// rolloutTimesOutAt is for an app that predatesAppGraph.
func rolloutTimesOutAt(a *model.App) time.Time {
	return a.Live.LastOperation().FinishedAt.Add(a.Timeout())
}

const unknownRevision = ""

// noteDroppedEdges keeps the old order, which removal must respect too.
func noteDroppedEdges(a *model.App) {
	if a.Record.Needs != a.Place.Needs {
		a.Record.ChangeDependencies(a.Place.Needs, a.World.Ledger.NeedLists[a.Record.Needs], a.Node.Needs)
		a.Notes.ReorderedAt = a.World.Now
	}
}

// notePlace acts on edits of the order, the project and the gates.
func notePlace(a *model.App) {
	rec, attempt := a.Record, a.Record.Attempt
	place := argoapi.Hash(a.Place.Ancestry, a.Live.Project())
	basis := argoapi.Hash(place, a.Place.BeforeHash)
	if a.CarriedGates != nil {
		// What was approved before the loss does not approve that.
		basis = argoapi.Hash(basis, rec.Carried.From)
	}
	if rec.HasOtherBasis(basis) && attempt != nil && !attempt.Begun() && attempt.Action != record.RollBack {
		attempts.Abandon(a, "has had its gates or its place in the order changed")
	}
	rec.MoveTo(place, basis, a.World.Newest())
	a.Notes.FollowsCluster = a.Node.FollowsCluster
	if attempt = rec.Attempt; attempt != nil && attempt.After != a.Place.AfterHash {
		attempt.TakeGatesAfter(a.Place.AfterHash)
		attempts.LeaveRun(a)
		if attempt.Stage >= record.AtGatesAfter {
			attempts.Enter(a, record.Verifying)
		}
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

// openRing assumes the careful thing of a new record: the gates after the ring have not passed.
func openRing(ring *model.Ring) {
	if ring.Record.Name == "" {
		ring.Record.Start(record.Record{AppStatus: v1alpha1.AppStatus{Name: ring.ID, Unverified: len(ring.Layout.After) > 0}})
	}
	notePlace(ring.App)
}
