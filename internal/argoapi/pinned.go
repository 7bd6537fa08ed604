package argoapi

import (
	"slices"

	"k8s.io/utils/ptr"
)

// defaultRetries is what Argo CD gives an auto-sync, for which we stand in.
const defaultRetries = 5

const (
	onlyDifferences = "ApplyOutOfSyncOnly=true"
	respectIgnored  = "RespectIgnoreDifferences=true"
)

// PinnedOperation has the app's own options and retries. Sources are pinned as well
// as revisions, or a spec edit during the sync would mix old hooks with new manifests.
func (a *Application) PinnedOperation(run, kind string, revisions []string) *Operation {
	policy := a.syncPolicy()
	operation := &Operation{
		Sync:        SyncOperation{SyncOptions: policy.SyncOptions},
		InitiatedBy: Initiator{Username: Username},
		Info:        []Info{{InfoRun, run}, {InfoSpec, a.SpecHash()}, {InfoKind, kind}},
		Retry:       ptr.Deref(policy.Retry, Retry{Limit: defaultRetries}),
	}
	if kind == KindSync {
		operation.Note(infoStatusBefore, a.statusBefore(revisions))
	}
	var sources []Source
	for _, source := range a.Sources() {
		sources = append(sources, source.Pinned())
	}
	if a.MultiSource() {
		operation.Sync.Revisions, operation.Sync.Sources = revisions, sources
	} else {
		operation.Sync.Revision, operation.Sync.Source = revisions[0], &sources[0]
	}
	return operation
}

// ApplyOnlyDifferences makes a sync of the app run the hooks and leave alone what has no difference.
func (o *Operation) ApplyOnlyDifferences(app *Application) {
	o.Sync.SyncOptions = slices.Concat(o.Sync.SyncOptions, []string{onlyDifferences})
	// Argo CD applies cluster-scoped resources all the same, and those that always differ. This option keeps their
	// ignored fields, but before 3.3.12 and 3.4.4 it would also write a stale status onto a parent's children.
	if isParent := slices.ContainsFunc(app.Status.Resources, func(r Resource) bool { return r.App() != "" }); !isParent {
		o.Sync.SyncOptions = append(o.Sync.SyncOptions, respectIgnored)
	}
}

// NewSyncOptions are those of the app's that our last sync did not have.
func (a *Application) NewSyncOptions() (added []string) {
	last := a.LastOperation()
	if !last.Ours() || !last.Full() {
		return nil
	}
	for _, option := range a.syncPolicy().SyncOptions {
		mayBeDropped := option == onlyDifferences || option == FailOnShared
		if !mayBeDropped && !slices.Contains(last.Operation.Sync.SyncOptions, option) {
			added = append(added, option)
		}
	}
	return added
}

// SkipHooks has a full sync run none.
func (o *Operation) SkipHooks() { o.Sync.SyncStrategy.Apply = &ApplyStrategy{} }

// ApplyUnchanged has a sync apply also what shows no difference, whatever the app's own options say.
func (o *Operation) ApplyUnchanged() { o.DropSyncOption(onlyDifferences) }

// DropSyncOption leaves the app's own list as it is.
func (o *Operation) DropSyncOption(dropped string) {
	o.Sync.SyncOptions = slices.DeleteFunc(slices.Clone(o.Sync.SyncOptions), func(option string) bool { return option == dropped })
}

// Note adds to the operation's info, unless the value is empty.
func (o *Operation) Note(name, value string) {
	if value != "" {
		o.Info = append(o.Info, Info{name, value})
	}
}
