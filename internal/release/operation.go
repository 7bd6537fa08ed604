package release

import (
	"slices"
	"strconv"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// defaultRetries is what Argo CD gives an auto-sync, for which we stand in.
const defaultRetries = 5

// hooksOnly makes a sync run the hooks and leave alone what has no difference. The second option is
// for what Argo CD applies all the same: cluster-scoped resources, and those that always differ.
var hooksOnly = []string{"ApplyOutOfSyncOnly=true", "RespectIgnoreDifferences=true"}

func addInfo(operation *argoapi.Operation, name, value string) {
	if value != "" {
		operation.Info = append(operation.Info, argoapi.Info{Name: name, Value: value})
	}
}

// pinnedOperation has the app's own options and retries. Sources are pinned as well
// as revisions, or a spec edit during the sync would mix old hooks with new manifests.
func pinnedOperation(app *argoapi.Application, run, kind, spec string, revisions []string) *argoapi.Operation {
	policy := ptr.Deref(app.Spec.SyncPolicy, argoapi.SyncPolicy{})
	operation := &argoapi.Operation{
		Sync:        argoapi.SyncOperation{SyncOptions: policy.SyncOptions},
		InitiatedBy: argoapi.Initiator{Username: argoapi.Username},
		Info:        []argoapi.Info{{Name: argoapi.InfoRun, Value: run}, {Name: argoapi.InfoSpec, Value: spec}, {Name: argoapi.InfoKind, Value: kind}},
		Retry:       ptr.Deref(policy.Retry, argoapi.Retry{Limit: defaultRetries}),
	}
	var sources []argoapi.Source
	for _, source := range app.Sources() {
		sources = append(sources, source.Pinned())
	}
	if app.MultiSource() {
		operation.Sync.Revisions, operation.Sync.Sources = revisions, sources
	} else {
		operation.Sync.Revision, operation.Sync.Source = revisions[0], &sources[0]
	}
	return operation
}

func newOperation(app *argoapi.Application, run string, target Target, prune bool) *argoapi.Operation {
	operation := pinnedOperation(app, run, string(target.Action), target.Spec, target.Revisions)
	if operation.Sync.Prune = prune && !target.DefersPrune; prune && target.DefersPrune {
		addInfo(operation, argoapi.InfoPrune, "true")
	}
	if !target.autoSyncWouldApply(app, prune) {
		operation.Sync.SyncOptions = slices.Concat(operation.Sync.SyncOptions, hooksOnly)
	}
	if last := app.LastOperation(); last.Ours() && last.Terminated() && !last.Prune() {
		addInfo(operation, argoapi.InfoTerminated, strconv.Itoa(last.TerminatedBefore()+1))
	}
	if target.Action == Heal {
		operation.Sync.Resources, _ = app.Differing()
	}
	// A person is waiting to hear whether a rollback worked.
	if target.Action == RollBack {
		operation.Retry = argoapi.Retry{}
	}
	return operation
}

// pruneOperation names the resources, so Argo CD runs no hook, and deletes only those of them that the revisions lack.
func pruneOperation(app *argoapi.Application, run string, resources []argoapi.ResourceRef) *argoapi.Operation {
	operation := pinnedOperation(app, run, argoapi.KindPrune, app.SpecHash(), app.Revisions())
	operation.Sync.Prune, operation.Sync.Resources = true, resources
	addInfo(operation, argoapi.InfoPrune, "true")
	return operation
}
