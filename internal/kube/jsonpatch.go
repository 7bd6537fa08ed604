package kube

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// JSONPatch is an RFC 6902 patch that a client can send.
type JSONPatch []patchOperation

type patchOperation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// Add appends an operation.
func (p *JSONPatch) Add(op, path string, value any) { *p = append(*p, patchOperation{op, path, value}) }

// Type implements client.Patch.
func (JSONPatch) Type() types.PatchType { return types.JSONPatchType }

// Data implements client.Patch.
func (p JSONPatch) Data(client.Object) ([]byte, error) { return json.Marshal(p) }
