package adopt

import (
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/hold"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/release/model"
)

// Outlook is the status that a suspended AppGraph would have with its hold in place: the due apps are those that would sync.
func Outlook(appGraph *v1alpha1.AppGraph, in ordering.Input, order *ordering.Order, now time.Time) v1alpha1.AppGraphStatus {
	resumed := appGraph.DeepCopy()
	resumed.Spec.Suspend = false
	upkeep := hold.Maintain(hold.Snapshot{Input: in, AppGraph: resumed, Order: order}, now)
	apps := map[string]*argoapi.Application{}
	for _, app := range in.Apps {
		apps[app.ID()] = app.Application
	}
	created := appGraph.DeepCopy()
	created.CreationTimestamp.Time = now
	snapshot := model.Snapshot{AppGraph: created, Layout: model.NewLayout(order), Apps: apps, Project: in.Project, Hold: upkeep.Report(hold.PolicyWorks)}
	return release.Decide(snapshot, now).Status
}
