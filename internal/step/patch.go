package step

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/jsonpatch"
)

// annotate sets an annotation, in a patch that fails if the app has changed since it was read.
func annotate(a *argoapi.Application, name, value string) client.Patch {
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

func refreshPatch(a *argoapi.Application, hard bool) client.Patch {
	if hard {
		return annotate(a, v1alpha1.AnnotationRefresh, "hard")
	}
	return annotate(a, v1alpha1.AnnotationRefresh, "normal")
}

func touchPatch(a *argoapi.Application, now time.Time) client.Patch {
	return annotate(a, v1alpha1.AnnotationTouched, now.UTC().Format(time.RFC3339Nano))
}

// startPatch is no merge patch, as that would drop each null in a source. It
// clears the old state, or Argo CD would merge its prune flag and filter into ours.
func startPatch(a *argoapi.Application, operation *argoapi.Operation) client.Patch {
	patch := jsonpatch.LockedTo(a.ResourceVersion)
	patch.Add("add", "/operation", operation)
	if a.Status.OperationState != nil {
		// Unlike removing it, this also applies to a newer app that lacks it, so that the lock is what fails.
		patch.Add("add", "/status/operationState", json.RawMessage("null"))
	}
	return patch
}

// terminatePatch is a merge patch, so that it is the lock that fails on an app whose state has been cleared.
func terminatePatch(a *argoapi.Application) client.Patch {
	return client.RawPatch(types.MergePatchType,
		fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"status":{"operationState":{"phase":%q}}}`, a.ResourceVersion, argoapi.PhaseTerminating))
}

// verifiedPatch applies only to the operation that it is given, however the rest of the app has changed.
func verifiedPatch(last *argoapi.OperationState) client.Patch {
	var patch jsonpatch.Patch
	patch.Add("test", "/status/operationState/startedAt", last.StartedAt)
	patch.Add("test", "/status/operationState/phase", last.Phase)
	patch.Add("test", "/status/operationState/syncResult/revision", ptr.Deref(last.SyncResult, argoapi.SyncResult{}).Revision)
	patch.Add("add", "/status/operationState/operation/info", append(slices.Clone(last.Operation.Info), argoapi.Info{Name: argoapi.InfoVerified, Value: "true"}))
	return patch
}
