// Package preview tells what releasing some apps would do, for `syncdag run --dry-run`.
package preview

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/status"
	"github.com/syncdag/syncdag/internal/standalone/step/logic"
)

// Forecast is what a run would do with one app.
type Forecast struct {
	App string `json:"app"`
	// Action is sync, wait, none or fail.
	Action    string   `json:"action"`
	Revisions []string `json:"revisions,omitempty"`
	Why       string   `json:"why"`
	// Hooks are those that would run again although the app has no difference.
	Hooks []string `json:"hooks,omitempty"`
	// Prunes are the resources that may be deleted. Argo CD spares those with Prune=false.
	Prunes []string `json:"prunes,omitempty"`
}

const (
	actionSync = "sync"
	actionWait = "wait"
	actionNone = "none"
	actionFail = "fail"

	createdByParent = "its parent creates it first"
)

// Survey says what must be refreshed first: the chosen apps, and all that they could be waiting for.
func Survey(order *ordering.Order, chosen graph.Set) logic.Survey {
	survey, seen := logic.Survey{Apps: map[string]logic.Target{}, Timeout: 90 * time.Second}, graph.Set{}
	for queue := chosen.Sorted(); len(queue) > 0; queue = queue[1:] {
		node := order.Nodes[queue[0]]
		if node == nil || seen[node.ID] {
			continue
		}
		seen[node.ID] = true
		queue = append(append(queue, order.Graph.Before(node.ID)...), node.Parent)
		if node.Join == "" {
			survey.Apps[node.ID] = logic.Target{Action: logic.Wait, Accept: model.Accepts(node)}
		}
		if ptr.Deref(node.Policy.HardRefresh, false) {
			survey.Hard = append(survey.Hard, node.ID)
		}
	}
	return survey
}

// OfAppGraph tells, in order, what the controller would do with the chosen apps. The snapshot has the surveyed apps.
func OfAppGraph(snapshot model.Snapshot, plan *logic.Plan, chosen graph.Set, now time.Time) []Forecast {
	forecasts, leading := []Forecast{}, graph.Set{}
	for _, a := range model.NewWorld(snapshot, now).Sorted {
		target, surveyed := plan.Apps[a.ID]
		if !surveyed {
			continue
		}
		if i := slices.IndexFunc(a.Node.Needs, func(id string) bool { return leading[id] }); i >= 0 && a.Live != nil && a.Resyncs() {
			a.Follows = a.Node.Needs[i]
		}
		forecast := Forecast{App: a.ID, Revisions: target.Revisions}
		forecast.Action, forecast.Why = actionFor(a, target, chosen[a.ID])
		syncs := forecast.Action == actionSync
		leading[a.ID] = syncs && (a.Live == nil || !a.DiffersAsEver())
		if syncs {
			forecast.Hooks = rerunHooks(a.Live)
		}
		if a.Live != nil && a.Record != nil && a.Prunes() && (syncs || a.Record.PruneOwed) {
			forecast.Prunes = leftovers(a.Live)
		}
		if chosen[a.ID] || forecast.Action != actionNone {
			forecasts = append(forecasts, forecast)
		}
	}
	return forecasts
}

func actionFor(a *model.App, target logic.Target, chosen bool) (action, why string) {
	switch {
	case a.Node.Fault != nil:
		return actionFail, argoapi.OneLine(a.Node.Fault.Cause)
	case target.Error != "":
		return actionFail, argoapi.OneLine(target.Error)
	case a.Live == nil && chosen && a.Node.Parent != "":
		return actionSync, createdByParent
	case a.Record != nil && a.Record.State == v1alpha1.StateSuspended:
		return actionNone, "it is suspended"
	}
	if a.Live != nil && chosen && !a.SyncedByOthers() {
		why = status.DescribeWork(a, a.SyncReason(a.Compared()))
		if why == "" && a.Follows != "" {
			why = "it follows " + a.Follows
		}
	}
	switch {
	case why != "" && a.Project() != nil && a.Project().Closed(a.Live, a.World.Now) != "":
		return actionWait, a.Project().Closed(a.Live, a.World.Now)
	case why != "":
		return actionSync, why
	case a.Live == nil:
		return actionWait, "it does not exist"
	case a.NotReady() != "":
		return actionWait, argoapi.OneLine("it " + a.NotReady())
	}
	return actionNone, "it is Ready"
}

// rerunHooks names those that a sync runs although the app, which may be nil, has no difference.
func rerunHooks(app *argoapi.Application) []string {
	if app == nil || app.Differs(false) {
		return nil
	}
	return app.Hooks()
}

func leftovers(app *argoapi.Application) (names []string) {
	for _, leftover := range app.Leftovers() {
		names = append(names, leftover.String())
	}
	return names
}
