package model

import (
	"slices"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// Predecessor returns the Application whose place a new app takes, for as long as that exists and the app has never been synced. Otherwise it is nil.
func (a *App) Predecessor() *argoapi.Application {
	if !a.Live.NeverSynced() {
		return nil
	}
	for _, departure := range a.World.Ledger.Departures {
		if former := a.World.Snapshot.Apps[departure.App]; departure.Successor == a.ID && departure.App != a.ID && former != nil {
			return former
		}
	}
	return nil
}

// SuccessorOf returns the selected app that takes the place of another, or nil.
func (w *World) SuccessorOf(id string) *App {
	for _, departure := range w.Ledger.Departures {
		if departure.App == id && departure.Successor != id && w.Snapshot.Layout.Selects(departure.Successor) {
			return w.Nodes[departure.Successor]
		}
	}
	return nil
}

func (a *App) isHealedByPredecessor() bool {
	return slices.ContainsFunc(a.World.Departing, func(former *App) bool {
		return a.World.SuccessorOf(former.ID) == a && former.Running().Known() && former.Error == ""
	})
}
