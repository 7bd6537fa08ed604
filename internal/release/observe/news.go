package observe

import (
	"slices"

	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// maxStarted bounds the ledger of a graph in which no release is ever complete.
const maxStarted = 100

// NoteStartedReleases enters what subscribers are told only once, so that a restart does not repeat it.
func NoteStartedReleases(w *model.World) {
	started := slices.DeleteFunc(slices.Clone(w.Ledger.Started), func(s record.Started) bool { return w.Complete != nil && s.Release <= w.CompleteAt })
	for _, a := range w.Apps {
		attempt := a.Record.Attempt
		if !hasJustBegunToSync(a) || slices.ContainsFunc(started, func(s record.Started) bool { return s.Release == attempt.Release }) {
			continue
		}
		started = append(started, record.Started{Release: attempt.Release, App: a.ID, Commit: a.CommitOf(attempt.Target, a.Record.Revisions)})
		w.Urgent = true
	}
	for i := range started {
		hasFailedIt := func(a *model.App) bool { return hasFailedWith(a, started[i].Release) }
		started[i].Failed = started[i].Failed || slices.ContainsFunc(w.Recorded, hasFailedIt)
	}
	w.Ledger.Started = nil
	if len(started) > 0 {
		w.Ledger.Started = started[max(len(started)-maxStarted, 0):]
	}
}

func hasJustBegunToSync(a *model.App) bool {
	attempt := a.Record.Attempt
	if !attempt.Begun() || attempt.Action != record.Sync || attempt.NoOp {
		return false
	}
	before := a.StoredProgress().Attempt
	return !before.Begun() || before.Release != attempt.Release
}

func hasFailedWith(a *model.App, release int64) bool {
	rec := a.Record
	if a.IsUndoing() {
		return rec.Undo.To < release && release <= rec.Deployed
	}
	mayBeItsClusters := a.IsOutOfSight() || a.Cluster != nil && a.Cluster.Contact.Accused != nil
	return rec.Failure != nil && rec.Failure.Release == release && !mayBeItsClusters
}

func noteCompleteReleases(w *model.World) {
	if !slices.ContainsFunc(w.Apps, func(a *model.App) bool { return a.Record.Unannounced }) {
		return
	}
	w.CompleteAt = w.Newest()
	for _, a := range w.Apps {
		mayHaveWork := a.Busy() || a.Error != ""
		if mayHaveWork && !a.Record.PassedOver && !a.Node.OnlyByName {
			w.CompleteAt = min(w.CompleteAt, a.Record.Passed.Newest())
		}
	}
	for _, a := range w.Apps {
		if a.Record.Unannounced && a.Record.Deployed <= w.CompleteAt {
			w.Complete = append(w.Complete, a.ID)
			a.Record.CompleteRelease()
		}
	}
}
