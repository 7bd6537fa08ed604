package status

import (
	"cmp"
	"strings"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// successorsTime is how long a parent or a set gets to make the successor of an app that has left.
const successorsTime = 30 * time.Second

func (r Round) ofDeletion(a *model.App) standing {
	switch rec := a.Record; {
	case rec.Attempt != nil:
		return r.ofAttempt(a)
	case rec.Failure != nil:
		return standing{state: v1alpha1.StateFailed, message: "is not deleted, as that " + rec.Failure.Message + "; put it back into git, or retry it"}
	case rec.Deletion == record.DeletionAllowed:
		return standing{state: v1alpha1.StateWaiting, message: "is about to be deleted"}
	}
	return standing{state: v1alpha1.StateWaiting, message: "has left git, and goes through its gates before it is deleted"}
}

func describeLoss(a *model.App) string {
	gates := strings.Join(a.CarriedGates, ", ")
	switch from := a.CarriedFrom; {
	case from == a.ID:
		return "after this release it will no longer have the gate " + gates
	case a.World.Snapshot.Layout.Selects(from) && !a.Live.NeverSynced():
		return "it takes resources from " + from + ", which after this release will lack that one's gate " + gates
	default:
		return "it takes the place of " + from + ", and after this release it will lack that one's gate " + gates
	}
}

// stalledByBar returns an app that waits for a departure whose successor is not on its way, or nil. One that needsSkip comes first.
func (r Round) stalledByBar() (first *model.App) {
	for _, a := range r.Apps {
		if r.Choices[a].Block.Reason != guard.Barred || !a.Busy() {
			continue
		}
		departure := a.Barriers[0]
		// Any other needed a person before it left.
		mayBePlainRename := departure.Open == record.LeftUnfinished && r.Now.Sub(departure.At) < successorsTime
		switch {
		case mayBePlainRename:
		case r.needsSkip(a):
			return a
		case !r.hasSuccessorOnItsWay(departure):
			first = cmp.Or(first, a)
		}
	}
	return first
}

func (r Round) hasSuccessorOnItsWay(departure *record.Departure) bool {
	successor := r.Nodes[departure.Successor]
	choice := r.Choices[successor]
	if choice == nil || successor.Record == nil {
		return false
	}
	hasWorkAhead := successor.Busy() || choice.Blocker != nil
	canMove := !choice.Stuck && !choice.Block.Blocks()
	return hasWorkAhead && canMove
}

// needsSkip reports a barred app that no fix and no retry can reach, as there is no successor, or that waits for it in turn.
func (r Round) needsSkip(barred *model.App) bool {
	successor := barred.Barriers[0].Successor
	return successor == "" || r.Snapshot.Layout.Graph.Descendants(barred.ID)[successor]
}

func (r Round) describeBar(barred *model.App) string {
	return barred.ID + " " + r.Choices[barred].Block.Clause()
}

// departuresChangeAt is when stalledByBar may find more, or zero.
func (r Round) departuresChangeAt() (at time.Time) {
	for _, departure := range r.Ledger.Departures {
		if due := departure.At.Add(successorsTime); departure.Open != "" && due.After(r.Now) {
			at = model.Earliest(at, due)
		}
	}
	return at
}
