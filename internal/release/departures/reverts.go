package departures

import (
	"slices"

	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// A removed app can pass nothing any more. Its bar also ends once git no longer has what that kept from the later apps.

// liftReverted comes once each app has its Barriers. It reports whether any has been lifted.
func liftReverted(w *model.World) bool {
	spared := map[*record.Departure][]*model.App{}
	for _, a := range w.Apps {
		for _, departure := range a.Barriers {
			if a.Record.Deployed < departure.OpenAt {
				spared[departure] = append(spared[departure], a)
			}
		}
	}
	hasLifted := false
	for departure, apps := range spared {
		noteWithheld(w, *departure, apps)
		if !isReverted(w, *departure, apps) {
			continue
		}
		for _, a := range apps {
			a.Record.TakeNoneBefore(w.Newest())
		}
		// The revert may have left the app's own change in git.
		unbar(w, departure.App, 0)
		hasLifted = true
	}
	return hasLifted
}

// noteWithheld finds an app that the bar keeps a change from. Only that change's end shows a revert: the release may never have had one for them.
func noteWithheld(w *model.World, departure record.Departure, spared []*model.App) {
	differs := func(a *model.App) bool { return a.Record.DiffersFrom != 0 && a.Record.DiffersFrom <= departure.OpenAt }
	if i := slices.IndexFunc(spared, differs); i >= 0 && spared[i].ID != departure.WithheldFrom {
		change(w, departure.App, func(own *record.Departure) { own.WithheldFrom = spared[i].ID })
	}
}

// isReverted reports that the newest release changes none of the apps that never got the open one.
func isReverted(w *model.World, departure record.Departure, spared []*model.App) bool {
	hasGone := departure.Successor == "" && w.Snapshot.Apps[departure.App] == nil
	isBetweenNames := func(other record.Departure) bool {
		return slices.Contains(other.BarredBy, departure.App) && w.Snapshot.Layout.IsLeaving(other.App)
	}
	mayChange := func(a *model.App) bool {
		return !a.WasComparedWith(w.Newest()) || a.NeedsOwnSync(a.Compared()) || a.UnappliedBy() != nil
	}
	wasWithheld := slices.Contains(spared, w.Nodes[departure.WithheldFrom])
	return hasGone && wasWithheld && !slices.ContainsFunc(spared, mayChange) && !slices.ContainsFunc(w.Ledger.Departures, isBetweenNames)
}
