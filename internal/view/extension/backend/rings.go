package backend

import (
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/templates"
)

// Argo CD vouches for a user's right to one app, and a ring's gate speaks for many. So only the AppGraph can say who may answer that.

// ringOf returns nil for an app that is in none.
func ringOf(appGraph *v1alpha1.AppGraph, app string) *v1alpha1.Ring {
	for i, ring := range appGraph.Spec.Rings {
		if ring.Name == appGraph.Status.Record(app).Ring {
			return &appGraph.Spec.Rings[i]
		}
	}
	return nil
}

// namesApprover reports a user whom one of the ring's approve gates lists. Each of the others must list people too, or it would take that user's word.
func namesApprover(ring *v1alpha1.Ring, user string) bool {
	isListed := false
	for _, gate := range slices.Concat(ring.Before, ring.After) {
		if !gate.Is(templates.Approve) {
			continue
		}
		if gate.Approvers == nil || len(gate.Approvers.Users)+len(gate.Approvers.Groups) == 0 {
			return false
		}
		isListed = isListed || slices.Contains(gate.Approvers.Users, user)
	}
	return isListed && user != ""
}
