package departures

import (
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// KeepGates has each app carry the gates that it has lost, and adds those to its own for this round.
func KeepGates(w *model.World) {
	for _, a := range w.Apps {
		rec, identity := a.Record, a.Identity
		identity.Family = a.Place.Family
		wasLiftedByPerson := w.WasEdited() && rec.Identity.Labels == identity.Labels
		if !wasLiftedByPerson {
			carry(a, rec.Gates, a.ID)
		}
		if a.HasChangedRings() && getsSpecWithoutCommit(a) {
			rec.VoidSpecs()
		}
		rec.TakeGates(a.Place.Gates, identity)
		if rec.Carried != nil {
			addCarried(a)
		}
	}
}

// getsSpecWithoutCommit reports a new spec that the app's set or a person has given it, and that will make a release of its own.
func getsSpecWithoutCommit(a *model.App) bool {
	last := a.Record.LastSpec().Hash
	return last != "" && last != a.Spec && (a.Live.Set() != "" || a.Node.Parent == "")
}

// carryGatesOfOwners is for an app that would take resources from another, and so out of that one's gates.
func carryGatesOfOwners(a *model.App) {
	for _, shared := range a.Live.SharedResources() {
		isNew := a.Live.NeverSynced() && a.World.Snapshot.Layout.Selects(shared.Owner)
		if isNew || a.WouldChangeMoved(shared) {
			carry(a, gatesBefore(a.World, shared.Owner), shared.Owner)
		}
	}
}

// gatesBefore takes an app that is selected, or has left.
func gatesBefore(w *model.World, id string) record.Gates {
	var gates record.Gates
	if w.Snapshot.Layout.Selects(id) {
		gates = w.Nodes[id].Record.AllGates()
	} else if i := indexOf(w, id); i >= 0 {
		gates = w.Ledger.Departures[i].Gates
	}
	return record.Gates{Ring: gates.Ring, Before: gates.Before}
}

func carry(a *model.App, gates record.Gates, from string) {
	if !gates.Without(a.Place.Gates).IsEmpty() {
		a.Record.Carry(gates, from, a.World.Newest())
	}
}

func addCarried(a *model.App) {
	lost := a.Record.Carried.Without(a.Place.Gates)
	before, after := callsOf(a.World, lost.AllBefore()), callsOf(a.World, lost.After)
	if before == nil && after == nil {
		a.Record.DropCarried()
		return
	}
	a.AddGates(before, after)
	a.CarriedFrom = a.Record.Carried.From
	for _, gate := range slices.Concat(before, after) {
		a.CarriedGates = append(a.CarriedGates, gate.Template)
	}
}

// callsOf leaves out the gates that a person has taken out of the spec.
func callsOf(w *model.World, hashes []string) (calls []v1alpha1.TemplateCall) {
	if len(hashes) == 0 {
		return nil
	}
	all := w.Spec().Gates()
	names := model.NameGates(all, nil).Before
	for _, hash := range hashes {
		if i := slices.Index(names, hash); i >= 0 {
			calls = append(calls, all[i])
		}
	}
	return calls
}
