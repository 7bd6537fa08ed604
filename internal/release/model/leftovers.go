package model

import (
	"slices"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Inherited returns the resources that the app is to take over, as the app that still tracks them has let go.
func (a *App) Inherited() (inherited []argoapi.ResourceRef) {
	for _, shared := range a.Live.SharedResources() {
		if shared.IsCompared && a.World.isLetGo(shared) {
			inherited = append(inherited, shared.ResourceRef)
		}
	}
	return inherited
}

// SharesOnlyWhatIsLetGo reports that the app has shared resources, and that their owners want none of them any more.
func (a *App) SharesOnlyWhatIsLetGo() bool {
	resources := a.Live.SharedResources()
	isStillWanted := func(shared argoapi.Shared) bool { return !a.World.isLetGo(shared) }
	return resources != nil && !slices.ContainsFunc(resources, isStillWanted)
}

func (w *World) isLetGo(shared argoapi.Shared) bool {
	owner := w.Snapshot.Apps[shared.Owner]
	return w.Snapshot.Layout.IsLeaving(shared.Owner) || owner != nil && slices.Contains(owner.Leftovers(), shared.ResourceRef)
}

// WouldChangeMoved reports that a sync of the app would change a resource which its owner has let go of. One that cannot be compared may have.
func (a *App) WouldChangeMoved(shared argoapi.Shared) bool {
	changed, _ := a.Live.Differing()
	owner := a.World.Snapshot.Apps[shared.Owner]
	mayBeLetGo := a.World.isLetGo(shared) || owner != nil && owner.HasError()
	return mayBeLetGo && slices.Contains(changed, shared.ResourceRef)
}

// UnaskedOwners returns the apps that must be refreshed before a sync that refuses what they track, or may take that out of their gates.
func (a *App) UnaskedOwners() (owners []*App) {
	if !a.Record.Attempt.At(record.Starting) {
		return nil
	}
	for _, shared := range a.Live.SharedResources() {
		owner := a.World.Nodes[shared.Owner]
		if owner == nil || owner.Live == nil || owner.Live.SkipsReconcile() {
			continue
		}
		hasGates := a.World.Snapshot.Layout.Selects(owner.ID) && len(owner.Record.AllGates().AllBefore()) > 0
		matters := hasGates || a.Live.HasSyncOption(argoapi.FailOnShared)
		if matters && owner.Notes.Answered.At.Before(a.Record.Attempt.Since) {
			owners = append(owners, owner)
		}
	}
	return owners
}

// collisionLasts is how long a sync waits for the leftovers in its way to go.
// Argo CD must first compare every app that may want them, so this outlasts a refresh.
const collisionLasts = 2 * RefreshTimeout

// Collides returns the leftovers that the app's sync waits for, and until when.
func (a *App) Collides() (leftovers []argoapi.ResourceRef, until time.Time) {
	attempt := a.Record.Attempt
	if !attempt.At(record.Starting) || attempt.Colliding == nil || a.World.Now.Sub(attempt.Since) >= collisionLasts {
		return nil, until
	}
	leftovers = slices.DeleteFunc(a.Live.Leftovers(), func(r argoapi.ResourceRef) bool { return !slices.Contains(attempt.Colliding, r) })
	return leftovers, attempt.Since.Add(collisionLasts)
}

// UnaskedParents returns the parents of an app with a new error that have not been refreshed since. It may only have left git, with its folder.
func (a *App) UnaskedParents() (parents []*App) {
	const patience = 30 * time.Second
	since := a.Notes.ErrorSince
	if since.IsZero() || a.World.Now.Sub(since) > patience {
		return nil
	}
	for parent := a.World.Nodes[a.Node.Parent]; parent != nil && parent.Record != nil; parent = a.World.Nodes[parent.Node.Parent] {
		if parent.Notes.Answered.At.Before(since) {
			parents = append(parents, parent)
		}
	}
	return parents
}

// Dropping returns the release by which the app's present leftovers had all left its sources. If it drops
// a Deployment in 7 and is synced to 8 and 9 with no other leftover, that is 7.
func (a *App) Dropping() record.Dropping {
	if a.Record.Dropping.IsKnown() {
		return a.Record.Dropping
	}
	return record.Dropping{Release: a.Record.Deployed, Leftovers: record.LeftoversHash(a.Live.Leftovers())}
}

// MayHaveDroppedLater reports that a release since the recorded Dropping may have had one of the app's leftovers.
func (a *App) MayHaveDroppedLater() bool {
	rec, present := a.Record, a.Live.Leftovers()
	// Argo CD shows only what the newest commit lacks.
	runsUnseen := rec.Unverified && rec.Applied.Known() && !rec.Applied.Equal(a.Compared())
	// One that was to move to another app was still in git then.
	wasToMove := func(claim record.Claim) bool { return slices.Contains(present, claim.Leftover) }
	return runsUnseen || record.LeftoversHash(present) != rec.Dropping.Leftovers || slices.ContainsFunc(rec.Claims, wasToMove)
}

// FormerDependencies are those that an app has not yet been released without. One that is leaving never will be.
func (w *World) FormerDependencies(id string) []string {
	if w.Snapshot.Layout.Selects(id) {
		return w.Nodes[id].Record.Dropped
	}
	for _, departure := range w.Ledger.Departures {
		if departure.App == id && w.Snapshot.Layout.IsLeaving(id) {
			return departure.Dependencies
		}
	}
	return nil
}
