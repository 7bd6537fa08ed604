package order

import (
	"fmt"
	"maps"
	"slices"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// RunningAhead warns of each selected app that something else syncs, whatever the order.
// An app that waits for nothing cannot run ahead.
func RunningAhead(in Input, order *Order) Faults {
	return syncedByOthers(in, order, slices.DeleteFunc(order.Selected(), func(id string) bool {
		waitsFor, _ := order.Graph.Degree(id)
		return waitsFor == 0
	}))
}

// AutomatedApps gives one warning for all the apps that share a remedy.
func AutomatedApps(in Input, order *Order) Faults {
	return syncedByOthers(in, order, order.Selected()).Merged(func(f Fault) string { return f.Remedy })
}

func syncedByOthers(in Input, order *Order, apps []string) Faults {
	var faults Faults
	held := in.heldByAppGraphs()
	for _, id := range apps {
		node := order.Nodes[id]
		fault := Fault{Name: FaultRunsAhead, Warning: true, Place: node.App.Place, Apps: []string{id}}
		switch app := node.App.Application; {
		case node.App.Unexpanded:
			continue
		case node.Rolled:
			fault.Cause = fmt.Sprintf("%s is synced by the RollingSync of %s, which knows only its own steps", id, app.Set())
			fault.Remedy = "Declare the order with waves, depends-on or rings, and then remove spec.strategy from the set. `syncdag init` says which its steps need."
		case held[id]:
			continue
		case argoapi.RunsAhead(app, in.Project(app)):
			fault.Cause = id + " has automated sync, so Argo CD will sync it ahead of the order"
			fault.Remedy = "Remove syncPolicy.automated, set automated.enabled: false (Argo CD 3.1+), or hold it: `syncdag hold --help`. If an AppGraph holds it, pass that with --config."
		case app.UID == "" && app.Automated().Enabled != nil && !app.AutoSyncs() && !in.Project(app).Holds(app):
			fault.Name = "enabled-needs-argocd-3"
			fault.Cause = id + " has automated.enabled: false; Argo CD before 3.1 drops that field, which turns auto-sync on"
			fault.Remedy = "On Argo CD 3.1+ nothing is needed. Otherwise hold it: `syncdag hold --help`."
		default:
			continue
		}
		faults = append(faults, fault)
	}
	return faults
}

// heldByAppGraphs takes a cluster's AppGraph at its status. One from a file holds what it will once it is resumed.
func (in Input) heldByAppGraphs() graph.Set {
	held := graph.Set{}
	for _, appGraph := range in.AppGraphs {
		switch {
		case appGraph.Spec.Hold == nil:
		case appGraph.Status.Hold != nil:
			maps.Copy(held, graph.SetOf(appGraph.Status.Hold.Apps...))
		case appGraph.UID == "":
			rules := StoredRules(appGraph).ForFiles(in)
			order, _ := NewOrder(in, rules) // its faults do not lift a hold
			for _, id := range order.Selected() {
				if !rules.Names(rules.Spec.HoldExcept, id) {
					held[id] = true
				}
			}
		}
	}
	return held
}
