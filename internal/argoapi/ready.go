package argoapi

import (
	"fmt"
	"slices"
	"strings"
)

// Accept widens what counts as Ready for one app.
type Accept struct {
	OutOfSync bool `json:"outOfSync,omitempty"`
	Suspended bool `json:"suspended,omitempty"`
}

// ErrorCondition returns the app's first error condition, or "".
func (a *Application) ErrorCondition() string {
	if text := a.errorText(); text != "" {
		return redact(text, slices.Concat(a.Sources(), a.Status.Sync.ComparedTo.Sources, []Source{a.Status.Sync.ComparedTo.Source}))
	}
	return ""
}

// HasError reports whether there is an ErrorCondition.
func (a *Application) HasError() bool { return a.errorText() != "" }

// errorText leaves out SyncError, which is about auto-sync and is never cleared under a hold.
func (a *Application) errorText() string {
	for _, condition := range a.Status.Conditions {
		if strings.HasSuffix(condition.Type, "Error") && condition.Type != "SyncError" {
			return condition.Type + ": " + condition.Message
		}
	}
	return a.hydrationError()
}

// NeverSynced reports whether no sync of the app is on record.
func (a *Application) NeverSynced() bool {
	return a.LastOperation() == nil && len(a.Status.History) == 0
}

// LastSyncFailed reports whether the last operation changed things and failed. A heal that fails keeps no release out.
func (a *Application) LastSyncFailed() bool {
	last := a.LastOperation()
	return last.Failed() && !last.DryRun() && !last.RefusedRollback() && !last.Prune() && !last.Heal()
}

// NotReady says why the app is not Ready, as a clause about it, or returns "".
// A nil app does not exist.
func (a *Application) NotReady(accept Accept) string {
	return a.NotReadyAllowing(accept, a != nil && accept.OutOfSync && a.SyncedTo(a.Revisions()) && !a.DiffersInJobs())
}

// NotReadyAllowing is NotReady for a caller that knows whether a difference matters.
func (a *Application) NotReadyAllowing(accept Accept, mayDiffer bool) string {
	if a == nil {
		return "does not exist"
	}
	last := a.LastOperation()
	switch health := a.Status.Health.Status; {
	case a.DeletionTimestamp != nil:
		return "is being deleted"
	case a.HasError():
		return "has " + a.ErrorCondition()
	case !a.StatusIsCurrent():
		return "has a spec that Argo CD has yet to compare"
	case last.InFlight() && !last.Prune():
		return fmt.Sprintf("is being synced by %s: %s", last.Initiator(), last.Cause())
	case a.LastSyncFailed():
		return "failed to sync: " + last.Cause()
	case a.Status.Sync.Status != Synced && a.Status.Sync.Status != OutOfSync:
		return "has sync status " + a.Status.Sync.Status
	case a.Differs(false) && !mayDiffer:
		changed, _ := a.Differing()
		return OutOfSyncIn(changed)
	case health != Healthy && (health != Suspended || !accept.Suspended):
		return "is " + health + a.unhealthy()
	}
	return ""
}

func (a *Application) unhealthy() string {
	for _, resource := range a.Status.Resources {
		if resource.Health.Status == a.Status.Health.Status && !resource.Hook {
			return strings.TrimSuffix(": "+resource.String()+": "+a.Redact(resource.Health.Message), ": ")
		}
	}
	return ""
}

// OutOfSyncIn is the clause about an app whose resources differ.
func OutOfSyncIn(resources []ResourceRef) string { return "is OutOfSync" + listed(resources) }

func listed(resources []ResourceRef) string {
	switch len(resources) {
	case 0:
		return ""
	case 1:
		return ": " + resources[0].String()
	}
	return fmt.Sprintf(": %s and %d more", resources[0], len(resources)-1)
}

// manifestOf tells the resource of a parent's that makes a child: the Application, or its set. child may be nil.
func manifestOf(id string, child *Application) func(ResourceRef) bool {
	if child == nil || child.Set() == "" {
		return func(r ResourceRef) bool { return r.App() == id }
	}
	return func(r ResourceRef) bool { return r.Set() == child.Set() }
}

// SyncApplied reports whether the app's last operation has applied a child's manifest as it is at the revisions.
func (a *Application) SyncApplied(id string, child *Application, revisions []string) bool {
	last, isChild := a.LastOperation(), manifestOf(id, child)
	applied := func(r ResourceResult) bool { return isChild(r.ResourceRef) && r.Status == Synced }
	return a.SyncedTo(revisions) || a.Targets(revisions) && !last.DryRun() && slices.ContainsFunc(last.results(), applied)
}

// AppliedFor reports whether the app, as a parent, has applied its child's manifest
// as it is at the revisions, or has no change to it or to a lower wave at the revisions it last compared.
func (a *Application) AppliedFor(id string, child *Application, revisions []string) bool {
	if !a.StatusIsCurrent() || a.HasError() {
		return false
	}
	if a.SyncApplied(id, child, revisions) {
		return true
	}
	isChild := manifestOf(id, child)
	index := slices.IndexFunc(a.Status.Resources, func(r Resource) bool { return isChild(r.ResourceRef) })
	if index < 0 {
		return true
	}
	// A sibling in a lower wave may be new, and so not yet in anyone's order. So may any that takes the place of one which is dropped.
	dropsSibling := slices.ContainsFunc(a.Status.Resources, func(r Resource) bool { return r.MakesApps() && r.RequiresPruning })
	mayComeFirst := func(r Resource) bool {
		own := a.Status.Resources[index].SyncWave
		return r.MakesApps() && !r.RequiresPruning && (r.SyncWave < own || dropsSibling && r.SyncWave == own)
	}
	return !slices.ContainsFunc(a.Status.Resources, func(r Resource) bool { return r.Status == OutOfSync && (isChild(r.ResourceRef) || mayComeFirst(r)) })
}
