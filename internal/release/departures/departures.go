// Package departures keeps gates and verdicts in force when apps are renamed, relabelled or removed.
//
// The way out of a gate is through it. An app that loses a gate carries it until it has passed it once more.
// An app that leaves with something open bars those that came after it, until its successor passes a release or a person skips it.
package departures

import (
	"cmp"
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

const (
	// successorWithin is how long after an app has gone any new app near it may be its successor.
	successorWithin = 10 * time.Minute
	// rememberedFor is how long one with the same name or workload is.
	rememberedFor = 30 * 24 * time.Hour
	// maxRemembered bounds those that bar nothing, with gates and without.
	maxRemembered = 200
	// maxDependencies bounds those that are kept of each. One on a set may stand for thousands.
	maxDependencies = 50
)

// Note enters the apps that have left their places since the last round, before any record is opened.
func Note(w *model.World) {
	// The last round shares the list, which this one edits in place.
	w.Ledger.Departures = slices.Clone(w.Ledger.Departures)
	left := graph.Set{}
	for i := range w.Snapshot.Status.Apps {
		stored := &w.Snapshot.Status.Apps[i]
		if !v1alpha1.IsRing(stored.Name) && hasLeft(w, stored) {
			enter(w, departureOf(w, stored))
			left[stored.Name] = true
		}
	}
	for _, departure := range emptiedRings(w) {
		enter(w, departure)
	}
	for _, id := range bornLeaving(w, left) {
		if !left[id] {
			enter(w, record.Departure{App: id, At: w.Now, Identity: model.IdentityOf(w.Snapshot.Apps[id])})
			left[id] = true
		}
		barAfterUnseen(w, id)
	}
	noteRenames(w, left)
	barEscapes(w, left)
	if w.WasEdited() || w.Ledger.OrderRules == "" {
		w.Ledger.OrderRules = orderRules(w.Spec())
	}
}

// hasLeft is false for an app that only an edit of the AppGraph has taken out, or moved to another ring. That is a person's word.
func hasLeft(w *model.World, stored *v1alpha1.AppStatus) bool {
	a := w.Nodes[stored.Name]
	isSelected := a != nil && a.Record != nil
	if isSelected && a.Record.UID == string(a.Live.UID) && stored.Ring == ringOf(a) {
		return false
	}
	before, live := w.Ledger.Apps[stored.Name], w.Snapshot.Apps[stored.Name]
	switch {
	case before.Deletion != "" || w.Snapshot.Ledger == nil:
		return false
	case live == nil || string(live.UID) != before.UID || w.Snapshot.Layout.IsLeaving(stored.Name):
		return true
	case isSelected && stored.Ring == "":
		return false
	}
	wasRelabelled := before.Identity.Labels != "" && before.Identity.Labels != model.IdentityOf(live).Labels
	return wasRelabelled || !wasOrderEdited(w)
}

func ringOf(a *model.App) string {
	if a.Ring == nil {
		return ""
	}
	return a.Ring.Layout.Name
}

func departureOf(w *model.World, stored *v1alpha1.AppStatus) record.Departure {
	last := record.Record{AppStatus: *stored, Progress: w.Ledger.Apps[stored.Name]}
	needs := w.Ledger.NeedLists[last.Needs]
	departure := record.Departure{
		App: stored.Name, At: w.Now, Identity: last.Identity, Gates: last.AllGates(), Ring: stored.Ring, Cluster: stored.Cluster,
		Open: last.LeavesOpen(), OpenAt: max(last.Deployed, last.DiffersFrom), BarredBy: last.BarredBy,
		Dependencies: slices.Concat(last.Dropped, needs[:min(len(needs), maxDependencies)]), Past: last.Past, KnownFrom: last.KnownFrom,
	}
	if !last.RolledBack {
		departure.Released = last.Released()
		departure.RollbackProgress = last.RollbackProgress
	}
	if last.RolledBack {
		departure.RolledBackTo = last.Revisions
	}
	if w.Snapshot.Layout.IsLeaving(stored.Name) && last.Identity.Workload == "" {
		departure.Identity = model.IdentityOf(w.Snapshot.Apps[stored.Name])
	}
	if w.Snapshot.Layout.IsLeaving(stored.Name) && stored.Reason != guard.Contested.Name {
		departure.Record = &last
	}
	if last.FollowsUndo() {
		departure.Undo = last.Undo
	}
	if last.Failure != nil {
		departure.OpenAt = max(departure.OpenAt, last.Failure.Release)
	}
	if last.Failure != nil && last.Failure.Final {
		departure.Verdict = last.Failure
	}
	if a := w.Nodes[stored.Name]; a != nil && a.Record != nil && a.Record.UID == string(a.Live.UID) {
		// It has only changed rings, and keeps its record.
		departure.Successor, departure.Gates, departure.BarredBy = a.ID, record.Gates{}, nil
	}
	return departure
}

// emptiedRings have lost their last cluster, by anything but an edit of the AppGraph.
func emptiedRings(w *model.World) (emptied []record.Departure) {
	for _, ring := range w.Rings {
		hasLeftIt := func(stored v1alpha1.AppStatus) bool { return stored.Ring == ring.Layout.Name && hasLeft(w, &stored) }
		if ring.Clusters == nil && slices.ContainsFunc(w.Snapshot.Status.Apps, hasLeftIt) {
			emptied = append(emptied, record.Departure{App: ring.ID, At: w.Now, Ring: ring.Layout.Name, Open: record.LeftEmptied})
		}
	}
	return emptied
}

// enter takes the place of an earlier departure of that name, and keeps what that had left open.
func enter(w *model.World, departure record.Departure) {
	all := w.Ledger.Departures
	for i := range all {
		if all[i].Successor == departure.App && departure.Successor == "" {
			all[i].FollowSuccessor(departure)
		}
	}
	if i := indexOf(w, departure.App); i >= 0 {
		if earlier := all[i]; earlier.Open != "" {
			departure.Open, departure.Ring = cmp.Or(departure.Open, earlier.Open), cmp.Or(earlier.Ring, departure.Ring)
		}
		all = slices.Delete(all, i, i+1)
	}
	w.Ledger.Departures, w.Urgent = append(all, departure), true
}

// indexOf returns -1 for an app with no departure.
func indexOf(w *model.World, app string) int {
	return slices.IndexFunc(w.Ledger.Departures, func(departure record.Departure) bool { return departure.App == app })
}

// change edits that of an app, which must have one.
func change(w *model.World, app string, edit func(*record.Departure)) {
	edit(&w.Ledger.Departures[indexOf(w, app)])
	w.Urgent = true
}

// forget drops those that bar nothing, once their successor has been synced or cannot come any more.
func forget(w *model.World) {
	// Those with gates are counted apart, so that apps which come and go push none of them out.
	remembered := map[bool]int{}
	var kept []record.Departure
	for _, departure := range slices.Backward(w.Ledger.Departures) {
		hasGates := !departure.Gates.IsEmpty() || len(departure.BarredBy) > 0
		mayBeSucceeded := departure.Successor == "" && w.Now.Sub(departure.At) < rememberedFor && remembered[hasGates] < maxRemembered
		hasNewSuccessor := w.Snapshot.Layout.Selects(departure.Successor) && w.Nodes[departure.Successor].Live.NeverSynced()
		switch {
		case departure.Open != "" && barsAny(w, departure) || w.Snapshot.Layout.IsLeaving(departure.App):
			kept = append(kept, departure)
		case hasNewSuccessor && hasGates:
			kept = append(kept, departure)
		case mayBeSucceeded && !v1alpha1.IsRing(departure.App):
			kept = append(kept, departure)
			remembered[hasGates]++
		}
	}
	slices.Reverse(kept)
	w.Ledger.Departures = kept
}
