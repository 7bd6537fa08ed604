package revisions

import (
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// BindSpec gives the app's present spec to the newest release that it can be said to belong to.
func BindSpec(a *model.App, hasCut bool) {
	var release int64
	switch {
	case a.Node.Parent != "":
		release = max(appliedByParent(a), keptByBrokenParent(a))
	case hasCut:
		release = a.World.Newest()
	}
	last := a.Record.LastSpec()
	// A set's new spec must be in the same release for the apps of all rings.
	awaitsCut := last.Hash != a.Spec && a.Cluster != nil && a.Live.Set() != "" && release <= a.Notes.SpecAfter
	if release > last.Through && !awaitsCut {
		a.Record.BindSpec(a.Spec, a.Notes.Branches, release)
	}
}

// appliedByParent returns the newest release in which the child's parent has given it its present spec, or 0.
// Until then one commit could give new values to the old chart version.
func appliedByParent(a *model.App) (release int64) {
	parent := a.World.Nodes[a.Node.Parent]
	if parent.Record == nil {
		if a.UnappliedBy() != nil || !parent.Refreshed() {
			return 0
		}
		return parent.Notes.Answered.Release
	}
	if parent.Node.PendingSet != "" {
		return 0
	}
	consider := func(candidate int64) {
		if candidate > release && parent.Confirmed(candidate) == candidate {
			release = candidate
		}
	}
	if !parent.Record.Unverified {
		consider(parent.Record.Passed.Newest())
	}
	if attempt := parent.Record.Attempt; attempt.Begun() && attempt.Action == record.Sync && parent.Live.SyncApplied(a.ID, a.Live, attempt.Revisions) {
		consider(attempt.Release)
	}
	compared := parent.Compared()
	statusTells := parent.Live.Targets(compared.Revisions) || parent.Fresh() && !parent.Live.LastOperation().InFlight()
	if statusTells && parent.Live.AppliedFor(a.ID, a.Live, compared.Revisions) {
		consider(parent.ReleasesWith(compared).Newest())
	}
	return release
}

// keptByBrokenParent returns the newest release in which a parent that cannot be rendered leaves the child's spec as it was, or 0.
func keptByBrokenParent(a *model.App) int64 {
	for parent := a.World.Nodes[a.Node.Parent]; parent != nil; parent = a.World.Nodes[parent.Node.Parent] {
		if parent.IsBrokenApartFrom(a) && parent.Refreshed() && a.UnappliedBy() == nil {
			return parent.Notes.Answered.Release
		}
	}
	return 0
}
