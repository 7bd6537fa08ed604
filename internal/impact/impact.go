// Package impact works out what a change to a repository will release, with no cluster.
package impact

import (
	"maps"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/draw"
	"github.com/syncdag/syncdag/internal/manifest"
)

// Report is also the JSON output.
type Report struct {
	Base string `json:"base"`
	// Apps are those that will be synced, in order.
	Apps         []App    `json:"apps"`
	RemovedApps  []string `json:"removedApps"`
	AddedEdges   []Edge   `json:"addedEdges"`
	RemovedEdges []Edge   `json:"removedEdges"`
	// Unrendered says where the report rests on an assumption.
	Unrendered []string `json:"unrendered"`

	picture draw.Picture
}

// What happens to an app.
const (
	Added    = "added"
	Released = "released"
	Resynced = "resynced"
)

// App is one that will be synced.
type App struct {
	ID     string `json:"id"`
	Stage  int    `json:"stage"`
	Action string `json:"action"`
	Why    string `json:"why"`
	// Gates are such as "before: approve".
	Gates []string `json:"gates,omitempty"`
}

// Edge says that From comes before To.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Reading is a repository on one side of the change.
type Reading struct {
	manifest.Result
	Order *generator.Order
	Rules generator.Rules
}

func (r Reading) has(id string) bool { return r.Order.Nodes[id] != nil && r.Order.Nodes[id].Selected() }

// Assess compares the two sides.
func Assess(base Base, before, after Reading) Report {
	report := Report{Base: base.Commit, Apps: []App{}, Unrendered: []string{},
		RemovedApps: append([]string{}, slices.DeleteFunc(before.Order.Selected(), after.has)...),
		AddedEdges:  edgesOnlyIn(after.Order, before.Order), RemovedEdges: edgesOnlyIn(before.Order, after.Order)}
	synced := map[string]App{}
	// Dependencies come first, so a resync is passed on.
	for _, id := range slices.DeleteFunc(after.Order.Graph.Sorted(), func(id string) bool { return !after.has(id) }) {
		node, app := after.Order.Nodes[id], App{ID: id, Action: Released}
		var difference manifest.Difference
		if before.has(id) && !node.App.Unexpanded {
			difference = manifest.Compare(before.Result, after.Result, id, base.Branch)
		}
		if difference.Unrendered != "" {
			report.Unrendered = append(report.Unrendered, id+": "+difference.Unrendered)
		}
		followed := slices.IndexFunc(node.Needs, func(need string) bool { return synced[need].ID != "" })
		switch {
		case !before.has(id):
			app.Action, app.Why = Added, "it is new"
		case difference.Why != "":
			app.Why = difference.Why
		case difference.NewCommit && after.Rules.Spec.Trigger == v1alpha1.TriggerAnyRevision:
			app.Action, app.Why = Resynced, "the trigger is AnyRevision"
		case followed >= 0 && node.Policy.Resync != v1alpha1.ResyncNever && !node.Rolled:
			app.Action, app.Why = Resynced, "it follows "+node.Needs[followed]
		default:
			continue
		}
		app.Gates = slices.Concat(gates("before", node.Policy.Before), gates("after", node.Policy.After))
		synced[id] = app
	}
	chosen := graph.SetOf(slices.Collect(maps.Keys(synced))...)
	report.picture = draw.New(after.Order.Only(chosen), nil)
	for _, node := range report.picture.Nodes {
		if app, found := synced[node.ID]; found {
			app.Stage = node.Stage
			report.Apps = append(report.Apps, app)
		}
	}
	return report
}

func gates(when string, calls []v1alpha1.TemplateCall) (names []string) {
	for _, call := range calls {
		names = append(names, when+": "+call.Template)
	}
	return names
}

// edgesOnlyIn leaves out an edge that the other order keeps by way of other apps.
func edgesOnlyIn(order, other *generator.Order) []Edge {
	edges := []Edge{}
	for _, to := range order.Graph.Nodes() {
		if order.Nodes[to].Join != "" {
			continue
		}
		kept := graph.Set{}
		if other.Graph.Has(to) {
			kept = other.Graph.Ancestors(to)
		}
		for _, from := range appsBefore(order, to) {
			if !kept[from] {
				edges = append(edges, Edge{from, to})
			}
		}
	}
	return edges
}

// appsBefore looks through joins.
func appsBefore(order *generator.Order, id string) []string {
	seen, apps := graph.Set{}, graph.Set{}
	for queue := order.Graph.Before(id); len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; order.Nodes[next].Join == "" {
			apps[next] = true
		} else if !seen[next] {
			seen[next], queue = true, append(queue, order.Graph.Before(next)...)
		}
	}
	return apps.Sorted()
}
