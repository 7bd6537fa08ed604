package preview

import (
	"maps"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/standalone/step/logic"
)

// Workflow is what the steps of a generated Workflow would begin with.
type Workflow struct {
	// Order has only the chosen apps selected.
	Order   *ordering.Order
	Plan    *logic.Plan
	Apps    map[string]*argoapi.Application
	Project func(*argoapi.Application) *argoapi.AppProject
	Claims  map[string]step.Claim
	// IgnoresGates lets it sync the apps that Claims forbid.
	IgnoresGates bool
}

// Forecasts asks each step, in order, what it would do.
func (w Workflow) Forecasts(now time.Time) []Forecast {
	forecasts, leading := []Forecast{}, graph.Set{}
	view := logic.View{Now: now, Plan: &logic.Plan{ID: "dry run", Apps: maps.Clone(w.Plan.Apps)}, Apps: w.Apps}
	for _, id := range w.Order.Graph.Sorted() {
		if _, isSurveyed := w.Plan.Apps[id]; !isSurveyed {
			continue
		}
		node, app := w.Order.Nodes[id], w.Apps[id]
		view.Plan.Apps[id], view.Project = w.target(node), nil
		if app != nil {
			view.Project = w.Project(app)
		}
		forecast := Forecast{App: id, Revisions: w.Plan.Apps[id].Revisions}
		forecast.Action, forecast.Why = w.action(node, stepOf(node).Foresee(view, leading))
		if forecast.Action == actionSync {
			leading[id] = app == nil || !app.SyncChangedNothing()
			forecast.Hooks = rerunHooks(app)
			if app != nil && app.Prunes(node.Policy.Prune) {
				forecast.Prunes = leftovers(app)
			}
		}
		if node.Selected() || forecast.Action != actionNone {
			forecasts = append(forecasts, forecast)
		}
	}
	return forecasts
}

// target adds to the survey what the Workflow would tell its plan.
func (w Workflow) target(node *ordering.Node) logic.Target {
	target := w.Plan.Apps[node.ID]
	target.Held = w.Claims[node.ID].Held
	target.LowerWave = len(node.Policy.After) == 0 && w.Order.IsLowerWave(node.ID)
	if node.Selected() && !node.Rolled {
		target.Action = logic.Sync
	}
	return target
}

func stepOf(node *ordering.Node) logic.Step {
	return logic.Step{App: node.ID, Needs: node.Needs, Resync: node.Policy.Resync != v1alpha1.ResyncNever, Prune: node.Policy.Prune, Grace: node.Policy.Grace.Or(v1alpha1.DefaultGrace)}
}

func (w Workflow) action(node *ordering.Node, decision logic.Decision) (action, why string) {
	forbidden := w.Claims[node.ID].Forbidden
	switch {
	case node.Selected() && forbidden != "" && !w.IgnoresGates:
		return actionFail, "it " + forbidden
	case node.Selected() && w.Apps[node.ID] == nil && node.Parent != "":
		return actionSync, createdByParent
	case decision.Reason != "":
		return actionSync, decision.Reason
	case decision.Verb == logic.Done:
		return actionNone, argoapi.OneLine("it " + decision.Message)
	case decision.Verb == logic.Fail || decision.Verb == logic.Superseded:
		return actionFail, argoapi.OneLine("it " + decision.Message)
	}
	return actionWait, argoapi.OneLine("it " + decision.Message)
}
