package check

import (
	"context"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// signatures looks for the admission policy without which a gate that has approvers stays shut.
func (c *checker) signatures(ctx context.Context, graphs []v1alpha1.AppGraph) {
	needsIt := func(appGraph v1alpha1.AppGraph) bool {
		return v1alpha1.Policy{Before: appGraph.Spec.Gates()}.HasApprovers()
	}
	if !slices.ContainsFunc(graphs, needsIt) {
		return
	}
	if err := c.client.Get(ctx, client.ObjectKey{Name: v1alpha1.SignaturePolicy}, &admissionv1.ValidatingAdmissionPolicyBinding{}); err != nil {
		c.add("policy", Warning, "the admission policy "+v1alpha1.SignaturePolicy+" cannot be found, and without it a gate that has approvers stays shut: "+err.Error(),
			"Run `syncdag install` again. It needs Kubernetes 1.30.")
		return
	}
	c.add("policy", Passed, "the admission policy proves approvers' names", "")
}
