package departures

import (
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Bar is for the apps whose places in the order have changed in the round in which some others have left. That is how they are known to have come after those.
func Bar(moved []*model.App, left []string) {
	for _, a := range moved {
		bar(a, left)
	}
}

func bar(a *model.App, left []string) {
	for _, departure := range a.World.Ledger.Departures {
		// Those of a ring bar by their ring, but for the apps after them on their own cluster.
		isOfOtherCluster := departure.Ring != "" && departure.Cluster != a.Node.Cluster
		if slices.Contains(left, departure.App) && departure.Successor != a.ID && !isOfOtherCluster {
			a.Record.Bar(departure.App)
		}
	}
}

// Dismiss is a person's word that nothing is to wait for some departures any more. It returns the names that bar nothing.
func Dismiss(w *model.World, names []string) (unknown []string) {
	for _, name := range names {
		isIt := func(departure record.Departure) bool { return departure.App == name && departure.Open != "" }
		if i := slices.IndexFunc(w.Ledger.Departures, isIt); i >= 0 {
			lift(w, i, 0)
		} else {
			unknown = append(unknown, name)
		}
	}
	return unknown
}

// Settle lifts the bars that have had their answer, and gives each app those that it still waits for.
func Settle(w *model.World) {
	for i, departure := range w.Ledger.Departures {
		successor := w.Nodes[departure.Successor]
		switch {
		case departure.Open == "":
		case isSkipped(w, departure) || departure.Ring != "" && ringNamed(w, departure.Ring) == nil:
			lift(w, i, 0)
		case departure.Open == record.LeftEmptied && ringNamed(w, departure.Ring).Clusters != nil:
			lift(w, i, 0)
		case successor != nil && successor.Record != nil && successor.Record.IsSound() && successor.Record.Passed.Newest() >= max(departure.Release, 1):
			lift(w, i, successor.Record.Passed.Newest())
		}
	}
	forget(w)
	w.Status.Barring = nil
	if slices.ContainsFunc(w.Ledger.Departures, func(departure record.Departure) bool { return departure.Open != "" }) {
		spread(w)
	}
}

func isSkipped(w *model.World, departure record.Departure) bool {
	return slices.ContainsFunc(w.Spec().Skip, func(skip v1alpha1.Skip) bool {
		return skip.App != "" && w.Rules.Names([]string{skip.App}, departure.App) || skip.Cluster != "" && skip.Cluster == departure.Cluster
	})
}

func ringNamed(w *model.World, name string) *model.Ring {
	if i := slices.IndexFunc(w.Rings, func(ring *model.Ring) bool { return ring.Layout.Name == name }); i >= 0 {
		return w.Rings[i]
	}
	return nil
}

// lift lets the barred apps go on, with no older release than the one that the successor has passed.
func lift(w *model.World, i int, passed int64) {
	name := w.Ledger.Departures[i].App
	for _, a := range w.Apps {
		// One that comes after the successor follows that, and one of a ring takes what its ring gives.
		if slices.Contains(a.Record.BarredBy, name) && a.Cluster == nil && a.Record.DiffersFrom != 0 {
			a.Record.TakeNoneBefore(passed)
		}
		a.Record.Unbar(name)
	}
	change(w, i, func(departure *record.Departure) { departure.Open = "" })
}

func barsAny(w *model.World, departure record.Departure) bool {
	isBarred := func(a *model.App) bool { return slices.Contains(a.Record.BarredBy, departure.App) }
	return departure.Ring != "" || slices.ContainsFunc(w.Apps, isBarred)
}

// spread carries each bar down the order, so that it also holds for apps that have come since.
func spread(w *model.World) {
	passedOn, barring := map[*model.App][]*record.Departure{}, graph.Set{}
	for _, a := range w.Sorted {
		var all []*record.Departure
		for i := range w.Ledger.Departures {
			departure := &w.Ledger.Departures[i]
			isPassedOn := func(before *model.App) bool { return slices.Contains(passedOn[before], departure) }
			if departure.Open != "" && (startsAt(a, departure) || slices.ContainsFunc(a.Before, isPassedOn)) {
				all = append(all, departure)
			}
		}
		passedOn[a] = all
		for _, departure := range all {
			if a.Record != nil && !isExempt(a, departure) {
				a.Barriers, barring[departure.App] = append(a.Barriers, departure), true
			}
		}
	}
	for _, departure := range w.Ledger.Departures {
		// While its Application stays, apps of other AppGraphs may depend on it.
		if departure.Open != "" && departure.Successor == "" && w.Snapshot.Apps[departure.App] != nil {
			barring[departure.App] = true
		}
	}
	const maxListed = 100
	w.Status.Barring = barring.Sorted()[:min(len(barring), maxListed)]
}

func startsAt(a *model.App, departure *record.Departure) bool {
	if a.Record != nil {
		return slices.Contains(a.Record.BarredBy, departure.App)
	}
	return a.Ring != nil && a == a.Ring.Entry && a.Ring.Layout.Name == departure.Ring
}

// isExempt reports the successor, and on its cluster the apps that it may need.
func isExempt(a *model.App, departure *record.Departure) bool {
	isBesideIt := departure.Cluster != "" && departure.Cluster == a.Node.Cluster && departure.Ring == ringOf(a)
	return departure.Successor == a.ID || isBesideIt && !slices.Contains(a.Record.BarredBy, departure.App)
}
