package adopt

import (
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/hold"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release"
)

// Outlook is the status that a suspended AppGraph would have with its hold in place: the due apps are those that would sync.
func Outlook(appGraph *v1alpha1.AppGraph, in ordering.Input, order *ordering.Order, now time.Time) v1alpha1.AppGraphStatus {
	resumed := release.Rules(appGraph)
	resumed.Spec.Suspend = false
	upkeep := hold.Maintain(in, order, resumed, argoapi.ID(appGraph.Namespace, appGraph.Name), now)
	in.Projects = upkeep.Assume(in.Projects)
	apps := map[string]*argoapi.Application{}
	for _, app := range in.Apps {
		apps[app.ID()] = app.Application
	}
	return release.Decide(release.Snapshot{AppGraph: appGraph, Layout: release.NewLayout(order), Apps: apps, Project: in.Project, HoldTrouble: upkeep.Trouble}, now).Status
}
