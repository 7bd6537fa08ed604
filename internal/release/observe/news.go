package observe

import (
	"fmt"
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// NoteNews enters what subscribers are told only once, so that a restart does not repeat it. It comes after NoteQuestions.
func NoteNews(w *model.World) {
	for _, a := range w.Recorded {
		noteAnnouncement(a)
	}
	noteStartedReleases(w)
}

// remindAfter is when approvers who have not answered are asked again.
const remindAfter = 24 * time.Hour

func noteAnnouncement(a *model.App) {
	rec, w := a.Record, a.World
	if rec.Announced != nil && !canBeApproved(a, rec.Announced.Release) {
		rec.Announced = nil
	}
	if !a.AwaitsApproval() {
		return
	}
	attempt, last := rec.Attempt, rec.Announced
	gate := argoapi.Hash(question(a), fmt.Sprint(attempt.Stage, attempt.Gate))
	now := record.Announcement{Release: attempt.Release, Gate: gate, Change: a.ChangeAtGate(), At: w.Now}
	switch {
	case last == nil || isWorthAskingAgain(a, *last, now):
		rec.Announced, w.Urgent = &now, true
	case last.Release == now.Release && now.Change != "":
		// Drift is no news, but the next release is compared with it.
		now.At = last.At
		rec.Announced = &now
	}
	w.WakeAt(rec.Announced.At.Add(remindAfter))
}

func canBeApproved(a *model.App, release int64) bool {
	isAtGate := a.AwaitsApproval() && a.Record.Attempt.Release == release
	return isAtGate || slices.ContainsFunc(a.Offers(), func(offer v1alpha1.Offer) bool { return offer.Release == release })
}

func isWorthAskingAgain(a *model.App, last, now record.Announcement) bool {
	if now.Gate != last.Gate || now.At.Sub(last.At) >= remindAfter {
		return true
	}
	if now.Release == last.Release {
		return false
	}
	if now.Change != "" && now.Change != last.Change {
		return true
	}
	hasNewRevisions := !a.Stored.AwaitsApproval() || !slices.Equal(a.Stored.Approval.AskedFor, a.Record.Attempt.Revisions)
	return hasNewRevisions && changedAnAncestor(a, last.Release, now.Release)
}

// changedAnAncestor reports that a release after one, and up to another, has changed an app before this one.
// Where a second image follows the first through staging, prod differs in the same Deployment, so that is the only sign of it.
func changedAnAncestor(a *model.App, after, through int64) bool {
	place := a.ID
	if a.IsRing() {
		place = a.Ring.Entry.ID
	}
	isBetween := func(replaced record.Replaced) bool { return after < replaced.Until && replaced.Until <= through }
	for id := range a.World.Snapshot.Layout.Graph.Ancestors(place) {
		if rec := a.World.Nodes[id].Record; rec != nil && slices.ContainsFunc(rec.Past, isBetween) {
			return true
		}
	}
	return false
}

// maxStarted bounds the ledger of a graph in which no release is ever complete.
const maxStarted = 100

func noteStartedReleases(w *model.World) {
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
	return rec.Failure != nil && rec.Failure.Release == release && !rec.LostCluster
}
