package model

import (
	"slices"
	"strings"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// PruneMustWait reports a leftover that is known to matter to others.
func (a *App) PruneMustWait() bool {
	return slices.ContainsFunc(a.Live.Leftovers(), func(r argoapi.ResourceRef) bool {
		holdsOthers := r.App() != "" || r.Set() != "" || r.Kind == "CustomResourceDefinition" || r.Kind == "Namespace"
		return holdsOthers || a.TakerOf(r) != nil
	})
}

// TakerOf returns another app that has the resource in its sources, and has yet to apply it.
func (a *App) TakerOf(leftover argoapi.ResourceRef) *App {
	wanted := func(r argoapi.Resource) bool { return r.ResourceRef == leftover && !r.RequiresPruning }
	for _, other := range a.World.Sorted {
		if other.Live != nil && other != a && slices.ContainsFunc(other.Live.Status.Resources, wanted) && a.SharesCluster(other) {
			return other
		}
	}
	return nil
}

// SharesCluster is also true where one app names its cluster and the other gives an address, as that cannot be told.
func (a *App) SharesCluster(other *App) bool {
	own, theirs := a.Live.Spec.Destination.Cluster(), other.Live.Spec.Destination.Cluster()
	local := own == argoapi.LocalCluster || theirs == argoapi.LocalCluster
	return own == theirs || !local && strings.Contains(own, "://") != strings.Contains(theirs, "://")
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
