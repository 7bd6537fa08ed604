package departures

import (
	"cmp"
	"maps"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/templates"
)

// AddDeletions gives a record to each removal that must pass gates. One whose apps all have successors needs none, as those carry the gates.
func AddDeletions(w *model.World) {
	removals := w.Snapshot.Layout.Removals
	byFirstApp := func(x, y argoapi.ResourceRef) int { return cmp.Compare(removals[x].Apps[0], removals[y].Apps[0]) }
	w.Ledger.Removals = slices.SortedFunc(maps.Keys(removals), byFirstApp)
	for _, leftover := range w.Ledger.Removals {
		if name, gates := gatesOfRemoval(w, removals[leftover]); gates != nil {
			open(w.AddLeaving(name, model.Removal{Leftover: leftover, Apps: removals[leftover].Apps}, gates))
		}
	}
}

// gatesOfRemoval also returns the first of its apps that has any.
func gatesOfRemoval(w *model.World, removal ordering.Removal) (name string, calls []v1alpha1.TemplateCall) {
	var all record.Gates
	for _, id := range removal.Apps {
		gates := model.NameGates(removal.Gates[id], nil)
		if i := indexOf(w, id); i >= 0 {
			if w.Ledger.Departures[i].Successor != "" {
				continue
			}
			gates = gates.With(record.Gates{Before: w.Ledger.Departures[i].Gates.AllBefore()})
		}
		if live := w.Snapshot.Apps[id]; len(gates.Before) > 0 && live != nil {
			name, all = cmp.Or(name, id), all.With(gates)
		}
	}
	for _, call := range callsOf(w, all.Before) {
		// An app whose sources have gone cannot stay Ready.
		if !call.Is(templates.Soak) {
			calls = append(calls, call)
		}
	}
	return name, calls
}

// open starts again where other gates or other apps are at stake.
func open(a *model.App) {
	basis := argoapi.Hash(append([]string{a.Place.BeforeHash, string(a.Live.UID)}, a.Removal.Apps...)...)
	if a.Record.Deletion == "" || a.Record.Basis != basis {
		a.Record.Start(record.Record{AppStatus: v1alpha1.AppStatus{Name: a.ID}, Progress: record.Progress{Basis: basis, Deletion: record.DeletionPending}})
	}
}
