// Package jsonpatch writes RFC 6902 patches.
package jsonpatch

import (
	"encoding/json"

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

// LockedTo starts a patch that fails with a conflict if the object has changed since that version.
func LockedTo(resourceVersion string) Patch {
	return Patch{{"replace", "/metadata/resourceVersion", resourceVersion}}
}

// Add appends an operation.
func (p *Patch) Add(op, path string, value any) { *p = append(*p, operation{op, path, value}) }

// Type implements client.Patch.
func (Patch) Type() types.PatchType { return types.JSONPatchType }

// Data implements client.Patch.
func (p Patch) Data(client.Object) ([]byte, error) { return json.Marshal(p) }
