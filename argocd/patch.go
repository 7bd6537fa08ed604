package argocd

import (
	"encoding/json"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// RefreshPending reports whether Argo CD has yet to finish a refresh that was asked for.
func (a *Application) RefreshPending() bool {
	_, pending := a.Annotations[v1alpha1.AnnotationRefresh]
	return pending
}

func (a *Application) skipsReconcile() bool {
	return a.Annotations[v1alpha1.AnnotationSkipReconcile] == "true"
}

func (a *Application) awaitedRefresh() string {
	if a.skipsReconcile() {
		return "is never refreshed, because of its annotation " + v1alpha1.AnnotationSkipReconcile
	}
	return "waits for Argo CD to refresh it"
}

// defaultAutomatedRetries is what Argo CD gives an auto-sync, for which we stand in.
const defaultAutomatedRetries = 5

func (a *Application) newOperation(run string, target Target, prune bool) *Operation {
	policy := a.syncPolicy()
	operation := &Operation{
		Sync:        SyncOperation{Prune: prune, SyncOptions: policy.SyncOptions},
		InitiatedBy: Initiator{Username: Username},
		Info:        []Info{{infoRun, run}, {infoSpec, target.Spec}, {infoKind, string(target.Action)}},
	}
	// Sources are pinned too, or a spec edit during the sync would mix old hooks with new manifests.
	if a.multiSource() {
		operation.Sync.Revisions, operation.Sync.Sources = target.Revisions, a.Spec.Sources
	} else {
		operation.Sync.Revision, operation.Sync.Source = target.Revisions[0], &a.Sources()[0]
	}
	if target.Action == Heal {
		operation.Sync.Resources, _ = a.differing()
	}
	switch {
	case policy.Retry != nil:
		operation.Retry = *policy.Retry
	case policy.Automated != nil:
		operation.Retry.Limit = defaultAutomatedRetries
	}
	return operation
}

// lockedPatch is a JSON merge patch that fails if the app has changed since it was read.
type lockedPatch struct {
	Metadata struct {
		ResourceVersion string            `json:"resourceVersion"`
		Annotations     map[string]string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Operation *Operation      `json:"operation,omitempty"`
	Status    json.RawMessage `json:"status,omitempty"`
}

func (a *Application) patch() (patch lockedPatch) {
	patch.Metadata.ResourceVersion = a.ResourceVersion
	return patch
}

func (a *Application) refreshPatch(hard bool) lockedPatch {
	patch := a.patch()
	patch.Metadata.Annotations = map[string]string{v1alpha1.AnnotationRefresh: "normal"}
	if hard {
		patch.Metadata.Annotations[v1alpha1.AnnotationRefresh] = "hard"
	}
	return patch
}

// startPatch also clears the old state, or Argo CD would merge its prune flag and filter into ours.
func (a *Application) startPatch(operation *Operation) lockedPatch {
	patch := a.patch()
	patch.Operation, patch.Status = operation, json.RawMessage(`{"operationState":null}`)
	return patch
}

func (a *Application) terminatePatch() lockedPatch {
	patch := a.patch()
	patch.Status = json.RawMessage(`{"operationState":{"phase":"` + phaseTerminating + `"}}`)
	return patch
}
