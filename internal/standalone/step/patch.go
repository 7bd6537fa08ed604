package step

import (
	"slices"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
)

// verifiedPatch applies only to the operation that it is given, however the rest of the app has changed.
func verifiedPatch(last *argoapi.OperationState) client.Patch {
	var patch jsonpatch.Patch
	patch.Add("test", "/status/operationState/startedAt", last.StartedAt)
	patch.Add("test", "/status/operationState/phase", last.Phase)
	patch.Add("test", "/status/operationState/syncResult/revision", ptr.Deref(last.SyncResult, argoapi.SyncResult{}).Revision)
	patch.Add("add", "/status/operationState/operation/info", append(slices.Clone(last.Operation.Info), argoapi.Info{Name: argoapi.InfoVerified, Value: "true"}))
	return patch
}
