package departures

import (
	"maps"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Dismiss is a person's word that nothing is to wait for some departures any more. It returns the names that bar nothing.
func Dismiss(w *model.World, names []string) (unknown []string) {
	for _, name := range names {
		if i := indexOf(w, name); i >= 0 && w.Ledger.Departures[i].Open != "" {
			liftAllButPlace(w, w.Ledger.Departures[i])
		} else {
			unknown = append(unknown, name)
		}
	}
	return unknown
}

// liftAllButPlace leaves an app whose parent may be renaming it the place that it has in any rename. The apps after it have their other waits through that.
func liftAllButPlace(w *model.World, departure record.Departure) {
	if departure.Open == record.LeftRenamed || departure.Successor != "" || !awaitsSuccessor(w, departure) {
		lift(w, departure.App, 0)
		return
	}
	change(w, departure.App, (*record.Departure).KeepOnlyPlace)
}

// Resume is for a request that comes when an app has left, and before its successor has taken its rollback over.
func Resume(w *model.World) {
	for _, departure := range w.Ledger.Departures {
		if departure.RolledBackTo != nil && departure.Successor == "" && slices.Contains(w.Request.Apps, departure.App) {
			change(w, departure.App, (*record.Departure).Resume)
		}
	}
}

// Settle lifts the bars that have had their answer, and gives each app those that it still waits for.
func Settle(w *model.World) {
	for _, departure := range w.Ledger.Departures {
		successor := w.Nodes[departure.Successor]
		switch {
		case departure.Open == "":
		case isSkipped(w, departure) || departure.Ring != "" && ringNamed(w, departure.Ring) == nil:
			lift(w, departure.App, 0)
		case departure.Successor != "" && !w.Snapshot.Layout.Selects(departure.Successor):
			// A person has taken it out of the AppGraph. One that leaves in any other way is no successor any more.
			lift(w, departure.App, 0)
		case departure.Open == record.LeftEmptied && ringNamed(w, departure.Ring).Clusters != nil:
			lift(w, departure.App, 0)
		case departure.Open == record.LeftRolledBack && departure.Ring != "" && successor != nil && !successor.Record.RolledBack:
			// Its ring would go on now, had the app stayed.
			lift(w, departure.App, 0)
		case departure.Open == record.LeftRenamed && !awaitsSuccessor(w, departure):
			lift(w, departure.App, 0)
		case successor != nil && successor.Record != nil && successor.Record.IsSound() && successor.Record.Passed.Newest() >= max(departure.Release, 1):
			lift(w, departure.App, successor.Record.Passed.Newest())
		}
	}
	forget(w)
	spread(w)
	if liftReverted(w) {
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

// lift is unbar, and leaves no verdict to a successor that is yet to come.
func lift(w *model.World, name string, passed int64) {
	unbar(w, name, passed)
	change(w, name, (*record.Departure).DropVerdicts)
}

// unbar lets the barred apps go on, with no older release than the one that the successor has passed.
func unbar(w *model.World, name string, passed int64) {
	for _, a := range w.Apps {
		// One that comes after the successor follows that, and one of a ring takes what its ring gives.
		if slices.Contains(a.Record.BarredBy, name) && a.Cluster == nil && a.Record.DiffersFrom != 0 {
			a.Record.TakeNoneBefore(passed)
		}
		a.Record.Unbar(name)
	}
	for _, other := range w.Ledger.Departures {
		if slices.Contains(other.BarredBy, name) {
			change(w, other.App, func(departure *record.Departure) { departure.Unbar(name) })
		}
	}
	change(w, name, func(departure *record.Departure) { departure.Open = "" })
}

func barsAny(w *model.World, departure record.Departure) bool {
	isBarred := func(a *model.App) bool { return slices.Contains(a.Record.BarredBy, departure.App) }
	barsItsSuccessor := func(other record.Departure) bool { return slices.Contains(other.BarredBy, departure.App) }
	return departure.Ring != "" || slices.ContainsFunc(w.Apps, isBarred) || slices.ContainsFunc(w.Ledger.Departures, barsItsSuccessor)
}

// spread carries each bar down the order, so that it also holds for apps that have come since.
func spread(w *model.World) {
	barred := map[string][]string{}
	for _, a := range w.Apps {
		a.Barriers = nil
		for _, name := range a.Record.BarredBy {
			barred[name] = append(barred[name], a.ID)
		}
	}
	w.Status.Barring = nil
	for i := range w.Ledger.Departures {
		departure := &w.Ledger.Departures[i]
		if departure.Open == "" {
			continue
		}
		waiting := waitingFor(w, departure, slices.Concat(barred[departure.App], stillNaming(w, departure.App)))
		for _, a := range waiting {
			a.Barriers = append(a.Barriers, departure)
		}
		// While its Application stays, apps of other AppGraphs may depend on it.
		if waiting != nil || departure.Successor == "" && w.Snapshot.Apps[departure.App] != nil {
			w.Status.Barring = append(w.Status.Barring, departure.App)
		}
	}
	slices.Sort(w.Status.Barring)
}

// waitingFor takes the apps whose records or dependencies name the departure.
func waitingFor(w *model.World, departure *record.Departure, barred []string) (waiting []*model.App) {
	order := w.Snapshot.Layout.Graph
	if ring := ringNamed(w, departure.Ring); ring != nil && departure.Open != record.LeftRenamed {
		barred = append(barred, ring.Entry.ID)
	}
	all := order.Descendants(barred...)
	maps.Copy(all, graph.SetOf(barred...))
	ordered := leftToTheOrder(w, departure)
	for _, a := range w.Apps {
		if all[a.ID] && !ordered[a.ID] && !isExempt(a, departure) {
			waiting = append(waiting, a)
		}
	}
	return waiting
}

// leftToTheOrder returns the apps that wait just as they should without the bar.
func leftToTheOrder(w *model.World, departure *record.Departure) (apps graph.Set) {
	if departure.Open.IsOnlyOrder() {
		apps = w.Snapshot.Layout.Graph.Descendants(departure.Successor)
	}
	if departure.Open == record.LeftRenamed {
		maps.Copy(apps, orderedBesideRename(w, departure))
	}
	return apps
}

// isExempt reports the successor, and on its cluster the apps that it may need.
func isExempt(a *model.App, departure *record.Departure) bool {
	if departure.Successor == a.ID {
		return true
	}
	mayGoOn := isBeside(a, *departure) || departure.Successor != "" && departure.Ring == ringOf(a) && isTryingAgain(a)
	return mayGoOn && !slices.Contains(a.Record.BarredBy, departure.App)
}

func isBeside(a *model.App, departure record.Departure) bool {
	return departure.Cluster != "" && departure.Cluster == a.Node.Cluster && departure.Ring == ringOf(a)
}

// isTryingAgain reports a cluster that has a failure of its own, or a successor. Such clusters wait for no other, or each would wait for the next.
func isTryingAgain(a *model.App) bool {
	hasSuccessorBeside := func(other record.Departure) bool {
		return other.Open != "" && other.Successor != "" && isBeside(a, other)
	}
	return a.Cluster != nil && a.Cluster.Failed || slices.ContainsFunc(a.World.Ledger.Departures, hasSuccessorBeside)
}
