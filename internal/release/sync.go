package release

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// syncReason is the one rule for whether an app needs a sync: it says why, or returns "".
// followed is a dependency that is synced in the same run, where the app is to be resynced after one.
func syncReason(app *argoapi.Application, target Target, prune bool, followed string) string {
	changed, _ := app.Differing()
	switch {
	case target.Action == Heal && (changed == nil || target.MovedOn(app)):
		return ""
	case target.Action == Heal:
		return "it has drifted"
	case target.Action == RollBack:
		return "it is rolled back"
	case target.reverted(app):
		return ""
	case target.Force:
		return "a resync is owed or was asked for"
	case app.NeverSynced():
		return "it has never been synced"
	case app.LastSyncFailed():
		return "its last sync failed"
	case target.differs(app, prune):
		return "it differs from " + argoapi.Short(target.Revisions)
	case followed != "":
		return "it follows " + followed
	}
	return ""
}

// SyncReason says why a step would sync the app although no dependency was synced, or returns "".
func (t Target) SyncReason(app *argoapi.Application, prune bool) string {
	return syncReason(app, t, prune, "")
}

// reverted reports that a later commit has undone the target's change, which not even a resync may bring back.
func (t Target) reverted(app *argoapi.Application) bool {
	return t.Action == Sync && t.MovedOn(app) && !t.reached(app) && app.LastOperation().Succeeded() && !app.Differs(false)
}

// differs reports a difference from the target that a sync would remove.
func (t Target) differs(app *argoapi.Application, prune bool) bool {
	if t.MovedOn(app) {
		return app.Differs(prune) && (!t.reached(app) || prune && t.Leftovers)
	}
	accepted := t.Accept.OutOfSync && app.SyncedTo(t.Revisions)
	return app.Differs(prune) && !accepted
}

// autoSyncWouldApply reports a difference for which auto-sync would apply the app, or a rollback.
// Applying an app for any other reason would only reset what its ignoreDifferences protects.
func (t Target) autoSyncWouldApply(app *argoapi.Application, prune bool) bool {
	return t.Action == RollBack || t.Action == Heal || t.differs(app, prune) || t.MovedOn(app) && !t.reached(app)
}

// defaultAutomatedRetries is what Argo CD gives an auto-sync, for which we stand in.
const defaultAutomatedRetries = 5

// hooksOnly makes a sync run the hooks and leave alone what has no difference. The second option is
// for what Argo CD applies all the same: cluster-scoped resources, and those that always differ.
var hooksOnly = []string{"ApplyOutOfSyncOnly=true", "RespectIgnoreDifferences=true"}

func newOperation(app *argoapi.Application, run string, target Target, prune bool) *argoapi.Operation {
	policy := ptr.Deref(app.Spec.SyncPolicy, argoapi.SyncPolicy{})
	operation := &argoapi.Operation{
		Sync:        argoapi.SyncOperation{Prune: prune, SyncOptions: policy.SyncOptions},
		InitiatedBy: argoapi.Initiator{Username: argoapi.Username},
		Info: []argoapi.Info{
			{Name: argoapi.InfoRun, Value: run}, {Name: argoapi.InfoSpec, Value: target.Spec}, {Name: argoapi.InfoKind, Value: string(target.Action)},
		},
	}
	// Sources are pinned too, or a spec edit during the sync would mix old hooks with new manifests.
	var sources []argoapi.Source
	for _, source := range app.Sources() {
		sources = append(sources, source.Pinned())
	}
	if app.MultiSource() {
		operation.Sync.Revisions, operation.Sync.Sources = target.Revisions, sources
	} else {
		operation.Sync.Revision, operation.Sync.Source = target.Revisions[0], &sources[0]
	}
	if !target.autoSyncWouldApply(app, prune) {
		operation.Sync.SyncOptions = slices.Concat(policy.SyncOptions, hooksOnly)
	}
	if target.Action == Heal {
		operation.Sync.Resources, _ = app.Differing()
	}
	switch {
	case target.Action == RollBack:
		// A person is waiting to hear whether it worked.
	case policy.Retry != nil:
		operation.Retry = *policy.Retry
	case policy.Automated != nil:
		operation.Retry.Limit = defaultAutomatedRetries
	}
	return operation
}
