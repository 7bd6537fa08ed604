package observe

import (
	"cmp"
	"slices"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// lastingMemory is how long a difference is remembered after it has gone. A controller may rewrite its field just after each sync or heal.
const lastingMemory = time.Minute

// noteLasting keeps the names of what differs between releases. Only a difference that is new with an update fails it.
func noteLasting(a *model.App) {
	differing, isKnown := differencesFromReleased(a)
	if !isKnown {
		return
	}
	rec, notes, now := a.Record, a.Notes, a.World.Now
	gone := slices.DeleteFunc(slices.Clone(rec.Lasting), func(r argoapi.ResourceRef) bool { return slices.Contains(differing, r) })
	notes.LastingGoneAt = cmp.Or(notes.LastingGoneAt, now)
	if forgetAt := notes.LastingGoneAt.Add(lastingMemory); len(gone) > 0 && now.Before(forgetAt) {
		a.World.WakeAt(forgetAt)
		rec.SeeLasting(slices.Concat(differing, gone))
		return
	}
	notes.LastingGoneAt = time.Time{}
	rec.SeeLasting(differing)
}

func differencesFromReleased(a *model.App) (differing []argoapi.ResourceRef, isKnown bool) {
	if a.Record.Unverified || a.Record.OutOfBand || a.Live.LastOperation().InFlight() {
		return nil, false
	}
	if !a.HasChange() {
		differing, _ = a.Live.Differing()
		return differing, true
	}
	if probe := a.Probe(); probe != nil && probe.Succeeded() {
		_, differing = probe.Drift()
		return differing, true
	}
	return nil, false
}

// noteDifferenceLeft keeps what still differs after a sync. A later commit hides that, and leaves the record as it is.
func noteDifferenceLeft(a *model.App) {
	rec, attempt := a.Record, a.Record.Attempt
	if attempt.Action == record.RollBack || !attempt.Equal(a.Compared()) {
		return
	}
	difference := a.Live.Difference(a.Prunes())
	isSame := difference == rec.LastingDifference
	if attempt.NoOp && !isSame {
		rec.Touch(attempt.Release)
		countSync(a)
	}
	if wasForHooks := difference == ""; wasForHooks || !isSame {
		attempt.EndNoOp()
	}
	rec.SeeLastingDifference(difference)
}
