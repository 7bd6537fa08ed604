package departures

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// An app that its parent has dropped can run for days, while its successor or its deletion waits at a gate.
// A sync of the successor would apply the new name, so self-heal goes on through the old Application.

// AddDeparting gives an App to each of those, and forgets the records of the others.
func AddDeparting(w *model.World) {
	for i := range w.Ledger.Departures {
		departure := &w.Ledger.Departures[i]
		if departure.Record == nil {
			continue
		}
		live := w.Snapshot.Apps[departure.App]
		isSameApplication := live != nil && string(live.UID) == departure.Record.UID
		isOurs := w.Snapshot.Layout.Departing[departure.App] != nil && w.Snapshot.OthersRecord(departure.App) == nil
		if isSameApplication && isOurs {
			w.AddDeparting(departure)
		} else {
			departure.Record = nil
		}
	}
}

// HandOver ends the self-heal of each whose resources another app has begun to take, as that would take them back.
// starts are the apps whose syncs begin in this round.
func HandOver(w *model.World, starts []*model.App) {
	if w.Departing == nil {
		return
	}
	givers := graph.Set{}
	for _, a := range w.Apps {
		if isSyncing := slices.Contains(starts, a) || a.Live.LastOperation().InFlight(); isSyncing {
			for _, shared := range a.Live.SharedResources() {
				givers[shared.Owner] = true
			}
		}
	}
	for _, a := range w.Departing {
		successor := w.SuccessorOf(a.ID)
		isSucceeded := successor != nil && (slices.Contains(starts, successor) || hasSyncedSinceDeparture(successor, a))
		if isSucceeded || givers[a.ID] || a.Live.SharedResources() != nil {
			a.Record.OweSync()
		}
	}
}

// hasSyncedSinceDeparture is false for an Application that a revert has brought back, with a last sync from before the other app left.
func hasSyncedSinceDeparture(successor, departing *model.App) bool {
	departure := departing.World.Ledger.Departures[indexOf(departing.World, departing.ID)]
	leftAt := metav1.NewTime(departure.At.Truncate(time.Second))
	return !successor.Live.NeverSynced() && !successor.Live.LastOperation().EndedBefore(leftAt)
}

// KeptRecord returns the record of an app that git has again, as after a revert, if that still tells what it runs. Otherwise it is nil.
func KeptRecord(a *model.App) *record.Record {
	i := indexOf(a.World, a.ID)
	if i < 0 {
		return nil
	}
	kept := a.World.Ledger.Departures[i].Record
	if kept == nil || kept.UID != string(a.Live.UID) || !kept.IsSound() || a.Live.SharedResources() != nil {
		return nil
	}
	return kept
}
