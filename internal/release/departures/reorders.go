package departures

import (
	"slices"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// A new wave or dependency can take an app from behind another, as a rename takes that one from before it.
// In a ring, the ring's own gates and budget keep a release out, so none of this is needed there.

// maxBehind bounds what each record keeps.
const maxBehind = 10

// NoteWhoIsBehind stores what BarEscapes needs of this round's order.
func NoteWhoIsBehind(w *model.World) {
	passedOn := map[*model.App][]string{}
	for _, a := range w.Sorted {
		if a.Ring != nil {
			continue
		}
		var behind []string
		for _, before := range a.Before {
			behind = append(behind, passedOn[before]...)
		}
		slices.Sort(behind)
		behind = slices.Compact(behind)
		behind = behind[:min(len(behind), maxBehind)]
		if a.Record != nil {
			a.Record.StandBehind(behind)
		}
		if keepsOut(a) {
			behind = append(slices.Clip(behind), a.ID)
		}
		if behind != nil {
			passedOn[a] = behind
		}
	}
}

// keepsOut reports a failure, a rollback, or a change that has yet to pass the app's gates.
func keepsOut(a *model.App) bool {
	if a == nil || a.Record == nil || a.OrdersNothing() {
		return false
	}
	rec := a.Record
	return rec.Failure != nil || rec.RolledBack || model.HasGates(a.Node) && (rec.Unverified || rec.DiffersFrom != 0)
}

// BarEscapes is for the apps whose places have changed in this round. Each goes on waiting for those that it was behind.
func BarEscapes(w *model.World, moved []*model.App) {
	if w.WasEdited() {
		return
	}
	after := map[string]graph.Set{}
	for _, a := range moved {
		for _, id := range a.Record.Behind {
			if !keepsOut(w.Nodes[id]) {
				continue
			}
			if after[id] == nil {
				after[id] = w.Snapshot.Layout.Graph.Descendants(id)
			}
			if !after[id][a.ID] {
				enter(w, record.Departure{App: id, At: w.Now, Open: record.LeftReordered, Successor: id, Release: w.Newest()})
				a.Record.Bar(id)
			}
		}
	}
}
