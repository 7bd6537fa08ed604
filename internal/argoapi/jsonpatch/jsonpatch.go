// Package jsonpatch writes RFC 6902 patches.
package jsonpatch

import (
	"encoding/json"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Patch is a patch that a client can send.
type Patch []operation

type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// LockedTo starts a patch that fails if the object has changed since that version. Overtaken tells that failure.
func LockedTo(resourceVersion string) Patch {
	return Patch{{"replace", "/metadata/resourceVersion", resourceVersion}}
}

// Overtaken reports that a patch failed because the object had changed. The API server applies the operations
// before it looks at the lock, and calls a patch Invalid whose path has gone. An invalid object has causes; that has none.
func Overtaken(err error) bool {
	var refusal *apierrors.StatusError
	if errors.As(err, &refusal) && apierrors.IsInvalid(err) {
		details := refusal.Status().Details
		return details == nil || len(details.Causes) == 0
	}
	return apierrors.IsConflict(err)
}

// Add appends an operation.
func (p *Patch) Add(op, path string, value any) { *p = append(*p, operation{op, path, value}) }

// Type implements client.Patch.
func (Patch) Type() types.PatchType { return types.JSONPatchType }

// Data implements client.Patch.
func (p Patch) Data(client.Object) ([]byte, error) { return json.Marshal(p) }
