package check

import (
	"context"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/hold"
)

// manualSyncs names the AppGraphs whose approvers the Sync button passes.
func (c *checker) manualSyncs(graphs []v1alpha1.AppGraph) {
	for i := range graphs {
		if hold.SyncPassesApprovers(&graphs[i].Spec) {
			c.add("approvers", Warning, "AppGraph "+graphs[i].Name+": "+hold.ApproversRisk, hold.ApproversRemedy)
		}
	}
}

// marks looks for the admission policy that reads the controller's marks on Applications.
func (c *checker) marks(ctx context.Context, graphs []v1alpha1.AppGraph) {
	needsIt := func(appGraph v1alpha1.AppGraph) bool {
		return appGraph.Spec.Hold != nil || hold.RefusesManualSyncs(&appGraph.Spec)
	}
	if !slices.ContainsFunc(graphs, needsIt) {
		return
	}
	if err := c.client.Get(ctx, client.ObjectKey{Name: hold.MarksPolicy}, &admissionv1.ValidatingAdmissionPolicyBinding{}); err != nil {
		const consequence = "refuseManualSync does nothing, and a hold with no window has a gap at an API server's start"
		c.add("policy", Warning, "the admission policy "+hold.MarksPolicy+" cannot be found, and without it "+consequence+": "+err.Error(),
			"Run `syncdag install` again. It needs Kubernetes 1.30.")
		return
	}
	c.add("policy", Passed, "the admission policy refuses the syncs that an AppGraph rules out", "")
}
