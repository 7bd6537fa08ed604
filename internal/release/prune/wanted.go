package prune

import (
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// lagsBehindANewOwner reports an app that has yet to show a commit which may have moved a leftover on, from the app that was to take it.
func (o owner) lagsBehindANewOwner(app *argoapi.Application) bool {
	return slices.ContainsFunc(o.Record.Claims, func(claim record.Claim) bool {
		newOwner := o.World.Snapshot.Apps[claim.By]
		return newOwner != nil && !newOwner.HasError() && app.MayLagBehind(newOwner)
	})
}

// concerned are the apps that the commit may have given a leftover to, or that may make such an app.
func (o owner) concerned() []*argoapi.Application {
	apps := slices.Concat(o.watched.around(o.Live), o.watched.parents)
	for _, leftover := range o.Live.Leftovers() {
		for _, going := range o.goingWith(leftover) {
			apps = append(apps, o.watched.around(going)...)
		}
	}
	seen := map[*argoapi.Application]bool{}
	return slices.DeleteFunc(apps, func(app *argoapi.Application) bool {
		isRepeat := seen[app]
		seen[app] = true
		return isRepeat || app.ID() == o.ID || o.isLeaving(app) || app.SkipsReconcile() || o.isLatecomer(app)
	})
}

// isLatecomer reports an app that the commit has not made: it came well after the sync, and from no parent or order.
// Where such apps keep coming, as for previews, some would always be waiting to be compared.
func (o owner) isLatecomer(app *argoapi.Application) bool {
	const sameChange = 30 * time.Second
	last := o.Live.LastOperation()
	cameLate := last != nil && last.StartedAt != nil && app.CreationTimestamp.Sub(last.StartedAt.Time) > sameChange
	isItsParent := func(parent *argoapi.Application) bool { return slices.Contains(parent.Children(), app.ID()) }
	return cameLate && o.World.Nodes[app.ID()] == nil && !slices.ContainsFunc(o.watched.parents, isItsParent)
}

func (o owner) whyUnsettled(concerned []*argoapi.Application) blocker {
	if len(o.uncompared) > 0 {
		id := o.uncompared[0].ID()
		return o.awaiting(o.uncompared[0], notCompared, "`argocd app get "+id+"` shows what it waits for")
	}
	for _, app := range concerned {
		own := o.selected(app.ID())
		if own != nil && !own.Node.Skipped && app.HasError() && app.SharesRepository(o.Live) {
			return blocker{Block: notComparable.With(own.ID)}
		}
		if o.isAboutToMakeApps(app) {
			return o.awaiting(app, appsNotMade, "`argocd app sync "+app.ID()+"` does that")
		}
	}
	return blocker{}
}

func (o owner) isAboutToMakeApps(parent *argoapi.Application) bool {
	own := o.selected(parent.ID())
	if own != nil && own.Node.PendingSet != "" {
		return true
	}
	changed, _ := parent.Differing()
	return slices.ContainsFunc(changed, func(r argoapi.ResourceRef) bool {
		child := o.World.Snapshot.Apps[r.App()]
		if own == nil {
			return r.App() != "" && child == nil && parent.AutoSyncs() && !isKeptBack(o.World.Snapshot.OthersRecord(parent.ID()), o.World.Now)
		}
		mayBeNear := child == nil || argoapi.MayBeOneCluster(child.Spec.Destination.Cluster(), o.Live.Spec.Destination.Cluster())
		return r.MakesApps() && mayBeNear && !own.AtRest() && !own.Node.Skipped
	})
}

// isKeptBack reports an app of another AppGraph that will not be synced soon.
func isKeptBack(rec *v1alpha1.AppStatus, now time.Time) bool {
	if rec == nil {
		return false
	}
	// One stays Due for as long as its AppGraph is suspended, or releases only when asked.
	isAboutToRun := rec.State == v1alpha1.StateDue && (rec.PendingSince == nil || now.Sub(rec.PendingSince.Time) < model.RefreshTimeout)
	isOnItsWay := rec.State == v1alpha1.StateReleased || isAboutToRun || rec.State == v1alpha1.StateRunning
	return !isOnItsWay || rec.Gate != "" || rec.Gated && rec.WaitsFor != ""
}

// wantedBy finds an app that has the leftover in its sources, or a resource of an app that goes with it.
func (o owner) wantedBy(leftover argoapi.ResourceRef, goingAlong []*argoapi.Application) blocker {
	untilTakenOver := func(newOwner *argoapi.Application) blocker {
		found := o.awaiting(newOwner, notTakenOver, "`argocd app sync "+newOwner.ID()+"` does that")
		found.newOwner = newOwner.ID()
		return found
	}
	for _, other := range o.watched.around(o.Live) {
		// One that refuses a shared resource cannot take it over.
		if other.ID() != o.ID && other.Wants(leftover) && !other.RefusesShared() && !o.isLeaving(other) {
			return untilTakenOver(other)
		}
	}
	for _, going := range goingAlong {
		// Its successor may have other names for all its resources, or not be compared yet. Only that passes the app's gates.
		if successor := o.World.SuccessorOf(going.ID()); successor != nil && successor.Live.NeverSynced() && !successor.AtRest() && !successor.Node.Skipped {
			return untilTakenOver(successor.Live)
		}
		isOfGoing := func(shared argoapi.Shared) bool { return shared.IsCompared && shared.Owner == going.ID() }
		for _, other := range o.watched.around(going) {
			if slices.ContainsFunc(other.SharedResources(), isOfGoing) && !other.RefusesShared() && !o.isLeaving(other) {
				return untilTakenOver(other)
			}
		}
	}
	return blocker{}
}

// onceWanted keeps a leftover for an app that may yet be synced to the commit which gave it that. Argo CD shows only what it wants at the newest.
func (o owner) onceWanted(leftover argoapi.ResourceRef) blocker {
	for _, claim := range o.Record.Claims {
		if newOwner := o.selected(claim.By); claim.Leftover == leftover && newOwner != nil && !newOwner.Node.Skipped && !isDone(newOwner) {
			return blocker{Block: notReleased.With(newOwner.ID)}
		}
	}
	return blocker{}
}
