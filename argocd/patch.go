package argocd

import (
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/jsonpatch"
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

// hooksOnly makes a sync run the hooks and leave alone what has no difference. The second option is
// for what Argo CD applies all the same: cluster-scoped resources, and those that always differ.
var hooksOnly = []string{"ApplyOutOfSyncOnly=true", "RespectIgnoreDifferences=true"}

func (a *Application) newOperation(run string, target Target, prune bool) *Operation {
	policy := a.syncPolicy()
	operation := &Operation{
		Sync:        SyncOperation{Prune: prune, SyncOptions: policy.SyncOptions},
		InitiatedBy: Initiator{Username: Username},
		Info:        []Info{{infoRun, run}, {infoSpec, target.Spec}, {infoKind, string(target.Action)}},
	}
	// Sources are pinned too, or a spec edit during the sync would mix old hooks with new manifests.
	var sources []Source
	for _, source := range a.Sources() {
		sources = append(sources, source.pinned())
	}
	if a.multiSource() {
		operation.Sync.Revisions, operation.Sync.Sources = target.Revisions, sources
	} else {
		operation.Sync.Revision, operation.Sync.Source = target.Revisions[0], &sources[0]
	}
	if !target.autoSyncWouldApply(a, prune) {
		operation.Sync.SyncOptions = slices.Concat(policy.SyncOptions, hooksOnly)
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

// annotate sets an annotation, in a patch that fails if the app has changed since it was read.
func (a *Application) annotate(name, value string) client.Patch {
	var patch struct {
		Metadata struct {
			ResourceVersion string            `json:"resourceVersion"`
			Annotations     map[string]string `json:"annotations"`
		} `json:"metadata"`
	}
	patch.Metadata.ResourceVersion, patch.Metadata.Annotations = a.ResourceVersion, map[string]string{name: value}
	data, _ := json.Marshal(patch) // plain data
	return client.RawPatch(types.MergePatchType, data)
}

func (a *Application) refreshPatch(hard bool) client.Patch {
	if hard {
		return a.annotate(v1alpha1.AnnotationRefresh, "hard")
	}
	return a.annotate(v1alpha1.AnnotationRefresh, "normal")
}

// startPatch is no merge patch, as that would drop each null in a source. It
// clears the old state, or Argo CD would merge its prune flag and filter into ours.
func (a *Application) startPatch(operation *Operation) client.Patch {
	patch := jsonpatch.LockedTo(a.ResourceVersion)
	patch.Add("add", "/operation", operation)
	if a.Status.OperationState != nil {
		// Unlike removing it, this also applies to a newer app that lacks it, so that the lock is what fails.
		patch.Add("add", "/status/operationState", json.RawMessage("null"))
	}
	return patch
}

func (a *Application) terminatePatch() client.Patch {
	return client.RawPatch(types.MergePatchType,
		fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"status":{"operationState":{"phase":%q}}}`, a.ResourceVersion, phaseTerminating))
}
