package gates

import (
	"fmt"
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// remindAfter is when approvers who have not answered are asked again.
const remindAfter = 24 * time.Hour

func noteAnnouncement(a *model.App) {
	rec, w := a.Record, a.World
	if rec.Announced != nil && !canBeApproved(a, rec.Announced.Release) {
		rec.Announce(nil)
	}
	if !a.AwaitsApproval() {
		return
	}
	attempt, last := rec.Attempt, rec.Announced
	gate := argoapi.Hash(question(a), fmt.Sprint(attempt.Stage, attempt.Gate))
	now := record.Announcement{Release: attempt.Release, Gate: gate, Change: a.ChangeAtGate(), At: w.Now}
	switch {
	case last == nil || isWorthAskingAgain(a, *last, now):
		rec.Announce(&now)
		w.Urgent = true
	case last.Release == now.Release && now.Change != "":
		// Drift is no news, but the next release is compared with it.
		now.At = last.At
		rec.Announce(&now)
	}
	w.WakeAt(rec.Announced.At.Add(remindAfter))
}

func canBeApproved(a *model.App, release int64) bool {
	isAtGate := a.AwaitsApproval() && a.Record.Attempt.Release == release
	return isAtGate || slices.ContainsFunc(a.Record.Offers(), func(offer v1alpha1.Offer) bool { return offer.Release == release })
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
