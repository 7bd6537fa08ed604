package departures

import (
	"cmp"
	"slices"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// A renamed child leaves the order as soon as its parent is compared with the commit, and its successor comes only with
// the parent's sync. The apps after it wait in between, as the same commit may have changed it.

// bornLeaving returns the apps that a parent has just made at an earlier release, and that the newest commit has dropped already.
func bornLeaving(w *model.World, left graph.Set) (apps []string) {
	for id := range w.Snapshot.Layout.Leaving {
		isNews := left[id] || indexOf(w, id) < 0
		if live := w.Snapshot.Apps[id]; live != nil && live.NeverSynced() && isNews {
			apps = append(apps, id)
		}
	}
	slices.Sort(apps)
	return apps
}

// barAfterUnseen is for such an app, as no earlier round knew its place.
func barAfterUnseen(w *model.World, id string) {
	for later := range w.Snapshot.Layout.Deployed.Descendants(id) {
		if w.Snapshot.Layout.Selects(later) {
			w.Nodes[later].Record.Bar(id)
		}
	}
}

// noteRenames is for the apps that a parent has just dropped. Settle lifts the bar of each that was only removed, with nothing open.
func noteRenames(w *model.World, left graph.Set) {
	if len(left) == 0 {
		return
	}
	droppedBy := map[argoapi.ResourceRef]string{}
	for _, a := range w.Apps {
		for _, leftover := range a.Live.Leftovers() {
			droppedBy[leftover] = a.ID
		}
	}
	for i := range w.Ledger.Departures {
		departure := &w.Ledger.Departures[i]
		if leftover, isLeaving := w.Snapshot.Layout.Leaving[departure.App]; isLeaving && left[departure.App] {
			departure.Open, departure.Parent = cmp.Or(departure.Open, record.LeftRenamed), droppedBy[leftover]
		}
	}
}

// awaitsSuccessor reports that one may be yet to come, or has come and is being released.
func awaitsSuccessor(w *model.World, departure record.Departure) bool {
	layout, awaited := w.Snapshot.Layout, departure.Awaited()
	if !layout.Selects(awaited) || w.Nodes[awaited].OrdersNothing() {
		return false
	}
	if departure.Successor != "" {
		return true
	}
	// Its first comparison tells whose resources a new app takes over.
	isUnknown := func(id string) bool {
		a := w.Nodes[id]
		return a.Record != nil && a.Live.NeverSynced() && !a.Compared().Known() && a.Error == ""
	}
	return hasAppsToMake(w.Nodes[awaited]) || slices.ContainsFunc(layout.Family(awaited), isUnknown)
}

// hasAppsToMake is false for a parent that has been released with a difference which no sync removes. One that cannot be compared may have any.
func hasAppsToMake(parent *model.App) bool {
	changed, _ := parent.Live.Differing()
	isMissing := func(r argoapi.ResourceRef) bool { return r.MakesApps() && parent.World.Snapshot.Apps[r.App()] == nil }
	return parent.Node.PendingSet != "" || parent.Error != "" || !parent.AtRest() && slices.ContainsFunc(changed, isMissing)
}

// orderedBesideRename returns the apps that need no bar, or that the awaited one may need itself.
func orderedBesideRename(w *model.World, departure *record.Departure) graph.Set {
	layout, awaited := w.Snapshot.Layout, departure.Awaited()
	ordered := layout.Graph.Ancestors(awaited)
	ordered[awaited] = true
	if departure.Successor == "" {
		// Its own apps wait until it has applied them, and its sync may wait for theirs.
		naming := stillNaming(w, departure.App)
		afterNaming := layout.Graph.Descendants(naming...)
		for _, id := range layout.Family(awaited) {
			if !slices.Contains(naming, id) && !afterNaming[id] {
				ordered[id] = true
			}
		}
	}
	return ordered
}

// stillNaming returns the apps that have a dropped one as their dependency. They may have come since it left.
func stillNaming(w *model.World, dropped string) []string {
	layout := w.Snapshot.Layout
	return layout.Removals[layout.Leaving[dropped]].NeededBy
}
