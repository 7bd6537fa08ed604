package departures

import (
	"maps"
	"slices"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// An app escapes another when it came after that one in the last round, and does not any more.
// The cause may be a rename, a removal, a label, a wave or a dependency.

// escapes compares the last round's order with this one's.
type escapes struct {
	*model.World
	former *graph.Graph[struct{}]
	// left are the departures of this round.
	left graph.Set
}

// barEscapes has each app go on waiting for those that it has escaped, if they keep something out.
func barEscapes(w *model.World, left graph.Set) {
	last, present := w.Ledger.Edges, w.Snapshot.Layout.Edges
	w.Ledger.Edges = present
	if len(left) == 0 && maps.EqualFunc(last, present, slices.Equal) {
		return
	}
	e := escapes{World: w, former: graph.New[struct{}](), left: left}
	beforeLostEdge := graph.Set{}
	for to, before := range last {
		for _, from := range before {
			e.former.Connect(from, to, struct{}{})
			if _, stays := slices.BinarySearch(present[to], from); !stays {
				beforeLostEdge[from] = true
			}
		}
	}
	maps.Copy(beforeLostEdge, e.former.Ancestors(beforeLostEdge.Sorted()...))
	for _, departure := range w.Ledger.Departures {
		if left[departure.App] {
			e.barAfterDeparture(departure)
		}
	}
	if wasOrderEdited(w) {
		return
	}
	for _, a := range w.Apps {
		if beforeLostEdge[a.ID] && !left[a.ID] {
			e.barAfterReorder(a)
		}
	}
}

func (e escapes) barAfterDeparture(departure record.Departure) {
	bars := departure.BarredBy
	if departure.Open != "" {
		bars = append(slices.Clip(bars), departure.App)
	}
	if len(bars) > 0 {
		e.bar(e.from(departure.App), bars)
	}
	if departure.Open == record.LeftRenamed && e.Snapshot.Layout.Selects(departure.Parent) {
		e.voidSiblingsSpecs(departure)
	}
}

// voidSiblingsSpecs is for those that no bar holds until there is a successor. The releases so far were cut with their wait for the app.
func (e escapes) voidSiblingsSpecs(departure record.Departure) {
	siblings := graph.SetOf(e.Snapshot.Layout.Family(departure.Parent)...)
	for _, id := range e.from(departure.App) {
		if siblings[id] && id != departure.Parent && e.Snapshot.Layout.Selects(id) {
			e.Nodes[id].Record.VoidSpecs()
		}
	}
}

func (e escapes) barAfterReorder(a *model.App) {
	// In a ring, the ring's own gates and budget keep a release out.
	keepsOut := a.Ring == nil && !a.OrdersNothing() && a.Record.LeavesOpen() != ""
	if !keepsOut && len(a.Record.BarredBy) == 0 {
		return
	}
	escaped := e.from(a.ID)
	e.bar(escaped, a.Record.BarredBy)
	if !keepsOut || escaped == nil {
		return
	}
	departure := record.Departure{App: a.ID, At: e.Now, Open: record.LeftReordered, Successor: a.ID}
	if !a.Record.AllGates().IsEmpty() {
		// Each release that was cut with the wait must pass those.
		departure.Release = e.Newest()
	}
	enter(e.World, departure)
	e.bar(escaped, []string{a.ID})
}

// from returns the apps that have escaped one.
func (e escapes) from(id string) (escaped []string) {
	var stillAfter graph.Set
	if e.Snapshot.Layout.Selects(id) {
		stillAfter = e.Snapshot.Layout.Graph.Descendants(id)
	}
	for later := range e.former.Descendants(id) {
		if !stillAfter[later] && e.Snapshot.Status.Record(later) != nil {
			escaped = append(escaped, later)
		}
	}
	return escaped
}

// bar takes apps, and the names of the departures that they are to wait for. One that has left too hands those to its successor.
func (e escapes) bar(apps, names []string) {
	for _, departure := range e.Ledger.Departures {
		if !slices.Contains(names, departure.App) {
			continue
		}
		for _, id := range apps {
			// That of a ring bars by its ring, but for the apps after it on its own cluster.
			if departure.Ring != "" && departure.Cluster != e.Snapshot.Status.Record(id).Cluster {
				continue
			}
			if a := e.Nodes[id]; a != nil && a.Record != nil {
				a.Record.Bar(departure.App)
			}
			if e.left[id] {
				change(e.World, id, func(own *record.Departure) { own.Bar(departure.App) })
			}
		}
	}
}
