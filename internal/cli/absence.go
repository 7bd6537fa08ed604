package cli

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/controller"
	"github.com/syncdag/syncdag/internal/workflow"
)

// renewedEvery is more than a controller leaves between two renewals of its lease.
const renewedEvery = 3 * time.Second

// absences has the absence for each namespace that the AppGraphs run their Workflows in, as finding one takes seconds.
func (c *cli) absences(ctx context.Context, graphs []v1alpha1.AppGraph) map[string]string {
	absences := map[string]string{}
	for i := range graphs {
		namespace := workflow.Namespace(graphs[i].Spec)
		if _, known := absences[namespace]; !known {
			absences[namespace] = c.absence(ctx, &graphs[i])
		}
	}
	return absences
}

// absence says that no controller is running, or returns "". Without the right to read its lease, that cannot be told.
func (c *cli) absence(ctx context.Context, appGraph *v1alpha1.AppGraph) string {
	key := client.ObjectKey{Namespace: workflow.Namespace(appGraph.Spec), Name: controller.LeaseName}
	lease, later := &coordinationv1.Lease{}, &coordinationv1.Lease{}
	if c.connected.Get(ctx, key, lease) != nil || lease.Spec.RenewTime == nil {
		return ""
	}
	if ptr.Deref(lease.Spec.HolderIdentity, "") != "" && time.Since(lease.Spec.RenewTime.Time) < 2*renewedEvery {
		return ""
	}
	// The clock here may be ahead of the controller's.
	time.Sleep(renewedEvery)
	if c.connected.Get(ctx, key, later) != nil || later.ResourceVersion != lease.ResourceVersion {
		return ""
	}
	return "no controller has been running since " + lease.Spec.RenewTime.Local().Format(time.DateTime) + ", so nothing is released; see `syncdag check`"
}
