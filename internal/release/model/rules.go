package model

import (
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Where an app of the graph applies the AppGraph, a commit's rules are in force before that commit's apps move.

// Manager returns that app, unless a gate or a person keeps commits from it. The old rules then hold.
func (w *World) Manager() *App {
	a := w.Nodes[w.Status.ManagedBy]
	if a == nil || a.Record == nil || a.Removal != nil || a.KeptFromCommits || a.Node.Trigger == v1alpha1.TriggerManual || a.TurnedOff() {
		return nil
	}
	return a
}

// OwnResource returns the AppGraph among the app's resources, or nil.
func (a *App) OwnResource() *argoapi.Resource {
	own := argoapi.ID(a.World.Snapshot.AppGraph.Namespace, a.World.Name())
	isOwn := func(resource argoapi.Resource) bool { return resource.AppGraph() == own }
	if i := slices.IndexFunc(a.Live.Status.Resources, isOwn); i >= 0 {
		return &a.Live.Status.Resources[i]
	}
	return nil
}

// HasNewRules reports a Manager with a commit to the AppGraph that has yet to be applied. A difference with no commit is a person's own edit.
func (a *App) HasNewRules() bool {
	resource, compared := a.OwnResource(), a.Compared()
	differs := resource != nil && resource.Status == argoapi.OutOfSync && !resource.RequiresPruning
	isApplied := a.Holds(compared) || a.Live.Targets(compared.Revisions) && a.Live.LastOperation().Full() && !a.Live.LastOperation().Failed()
	return differs && compared.Known() && a.HasChange() && !isApplied && !slices.Equal(compared.Revisions, a.World.Ledger.RulesFrom)
}

// WouldUndoRules reports a Manager whose sync to a release would apply an older AppGraph than it has applied already.
func (a *App) WouldUndoRules(release int64) bool {
	rules := a.World.Ledger.RulesFrom
	if rules == nil || a != a.World.Manager() {
		return false
	}
	withRules := a.World.Ledger.Live.Where(func(live int64) bool { return slices.Equal(a.RevisionsAt(live), rules) })
	if isYetToBeCut := len(withRules) == 0; isYetToBeCut {
		return slices.Equal(a.Revisions, rules)
	}
	return release < withRules[0]
}

// AwaitedManager returns the Manager, where the release that the app is about to be synced to may have rules that are not yet in force.
func (a *App) AwaitedManager() *App {
	attempt, manager := a.Record.Attempt, a.World.Manager()
	if manager == nil || !attempt.At(record.Starting) || !attempt.IsOrdered() || !a.Live.SharesRepository(manager.Live) {
		return nil
	}
	isKnown := max(manager.Record.Deployed, manager.Record.Passed.Newest()) >= attempt.Release && manager.Record.Failure == nil
	cannotTell := manager.Error != "" || manager.Live.SkipsReconcile() || manager.RefreshIsOverdue()
	hasTriedRules := a == manager && manager.HasFailedRules()
	if isKnown || cannotTell || hasTriedRules || manager.WasComparedWith(attempt.Release) && !manager.HasNewRules() {
		return nil
	}
	return manager
}

// HasFailedRules reports a Manager whose last operation could not apply the AppGraph as Argo CD last compared it.
func (a *App) HasFailedRules() bool {
	last, resource := a.Live.LastOperation(), a.OwnResource()
	return resource != nil && last.AppliesOnly(resource.ResourceRef) && last.Failed() && a.Live.Targets(a.Revisions)
}
