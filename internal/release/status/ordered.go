package status

import (
	"fmt"
	"maps"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
)

// Automation sorts the apps that Argo CD would sync by itself.
type Automation struct {
	// Held are left to syncdag.
	Held []string
	// Stuck have an automated sync under a hold's window: one that began before the hold, or a promotion of Kargo's.
	Stuck []string
	// Ahead may be synced before the apps or the gates that they wait for.
	Ahead []string
}

// AutomationOf looks at each selected app.
func AutomationOf(w *model.World) (found Automation) {
	for _, a := range w.ByName {
		switch {
		case a.IsOutsideOrder():
		case a.SyncedByOthers() && len(a.Before)+len(a.Node.Policy.Before) > 0:
			found.Ahead = append(found.Ahead, a.ID)
		case a.SyncedByOthers():
		case a.Live.AutoSyncs() || a.Live.Automated().Enabled != nil:
			found.Held = append(found.Held, a.ID)
		}
		if !a.IsOutsideOrder() && a.Live.LastOperation().AutoSyncing() && a.Project().Holds(a.Live) {
			found.Stuck = append(found.Stuck, a.ID)
		}
	}
	return found
}

// setOrdered reports what could sync an app out of turn, or has left one stuck.
func (r Round) setOrdered() {
	snapshot, found := r.Snapshot, r.Automation
	unordered := func(reason, message string) { r.setCondition(v1alpha1.ConditionOrdered, false, reason, message) }
	switch overlapping := slices.Sorted(maps.Keys(snapshot.Overlaps)); {
	case overlapping != nil:
		unordered("Overlap", fmt.Sprintf("AppGraph %s also selects %s; only the older of the two releases them", snapshot.Overlaps[overlapping[0]], ordering.Some(overlapping)))
	case snapshot.Hold.Trouble != "":
		unordered("HoldIncomplete", argoapi.OneLine(snapshot.Hold.Trouble))
	case found.Ahead != nil && r.Spec().Hold != nil && r.Spec().Suspend:
		unordered("NotHeld", "Argo CD syncs these by itself until the AppGraph is resumed: "+ordering.Some(found.Ahead))
	case found.Stuck != nil:
		unordered("AutoSyncStuck", argoapi.OneLine(r.Nodes[found.Stuck[0]].Live.DescribeBlockedSync()))
	case found.Ahead != nil:
		unordered("NotHeld", "Argo CD syncs these by itself, ahead of the order; see `syncdag hold`: "+ordering.Some(found.Ahead))
	case snapshot.Layout.Unmatched != nil:
		unordered("MatchesNothing", argoapi.OneLine("an edge or a gate may be lost, as "+snapshot.Layout.Unmatched[0]))
	case snapshot.Layout.Misplaced != nil:
		unordered("OutsideRings", argoapi.OneLine(ordering.Some(snapshot.Layout.Misplaced)))
	case snapshot.Layout.SetAppsLeftOut != nil:
		const advice = "these come from ApplicationSets and are not released; set spec.includeSetApps to release them in order: "
		unordered(reasonSetAppsLeftOut, advice+ordering.Some(snapshot.Layout.SetAppsLeftOut))
	default:
		r.setCondition(v1alpha1.ConditionOrdered, true, "Ordered", argoapi.OneLine(snapshot.Hold.Note))
	}
}
