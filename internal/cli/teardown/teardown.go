// Package teardown deletes apps in the reverse of their order.
package teardown

import (
	"fmt"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// Names of the faults that New reports.
const (
	FaultRecreated  = "would-be-recreated"
	FaultUnselected = "deletes-unselected-child"
	FaultUnknown    = "contents-unknown"
)

// Plan is all that a teardown deletes.
type Plan struct {
	// Sets are the ApplicationSets that the apps manage. They go first, and leave their own apps to the stages.
	Sets []string `json:"sets,omitempty"`
	// Stages hold the apps. Those of one stage are deleted together.
	Stages [][]string `json:"stages"`
	// parents are listed from the top down.
	parents []string
}

// Cluster is what exists now.
type Cluster struct {
	ordering.Input
	// Namespaces are those that could be read. Nil means all.
	Namespaces []string
}

type planner struct {
	Cluster
	doomed graph.Set
	// sets are those that a doomed app manages.
	sets graph.Set
	// family leads from each doomed app to those that go with it.
	family *graph.Graph[struct{}]
	faults ordering.Faults
}

// New plans the teardown of the order's selected apps. The order may be from files.
// It refuses where another app would go with them, or where that cannot be known.
func New(order *ordering.Order, live Cluster) (Plan, ordering.Faults) {
	p := &planner{Cluster: live, doomed: graph.Set{}, sets: graph.Set{}, family: graph.New[struct{}]()}
	for _, app := range live.Apps {
		if order.Selects(app.ID()) {
			p.doomed[app.ID()] = true
		}
	}
	for _, app := range live.Apps {
		if p.doomed[app.ID()] {
			p.followResources(app.Application)
		}
	}
	for _, app := range live.Apps {
		p.refuseRecreation(app.Application)
	}
	part := order.Only(p.doomed)
	parents := slices.DeleteFunc(p.family.Sorted(), func(id string) bool { return p.family.After(id) == nil })
	for _, parent := range parents {
		for _, child := range p.family.After(parent) {
			if p.doomed[child] {
				part.Graph.Connect(parent, child, ordering.Reason{})
			}
		}
	}
	if cycles := part.Graph.Cycles(); cycles != nil {
		p.refuse(ordering.FaultCycle, nil, "these apps manage or wait for each other in a loop: "+strings.Join(cycles[0].Nodes, ", "), "Read the order from the cluster with --live.")
	}
	plan := Plan{Sets: p.sets.Sorted(), Stages: [][]string{}, parents: parents}
	for _, level := range slices.Backward(part.Graph.Levels()) {
		if stage := slices.DeleteFunc(level, func(id string) bool { return !p.doomed[id] }); len(stage) > 0 {
			plan.Stages = append(plan.Stages, stage)
		}
	}
	return plan, p.faults
}

func (p *planner) refuse(name string, apps []string, cause, remedy string) {
	p.faults = append(p.faults, ordering.Fault{Name: name, Apps: apps, Cause: cause, Remedy: remedy})
}

// followResources looks at all that Argo CD deletes with an app, which takes in its leftovers.
func (p *planner) followResources(app *argoapi.Application) {
	id := app.ID()
	compared := app.Status.Sync.Status == argoapi.Synced || app.Status.Sync.Status == argoapi.OutOfSync
	local := app.Spec.Destination.Cluster() == argoapi.LocalCluster
	if local && !compared && app.Status.Resources == nil && !app.NeverSynced() {
		p.refuse(FaultUnknown, []string{id}, "Argo CD cannot list the resources of "+id+", so it is not known which apps would go with it", "Correct its error, or leave it out.")
	}
	for _, resource := range app.Status.Resources {
		makesApps := resource.App() != "" || resource.Set() != ""
		if !makesApps && !local {
			continue
		}
		if makesApps && p.Namespaces != nil && !slices.Contains(p.Namespaces, resource.Namespace) {
			p.refuse(FaultUnknown, []string{id}, fmt.Sprintf("%s manages %s in namespace %s, which was not read", id, resource, resource.Namespace),
				"Run this as someone who may list Applications and ApplicationSets in all namespaces.")
			continue
		}
		if resource.Set() != "" && local {
			p.sets[resource.Set()] = true
			p.family.Connect(id, "set "+resource.Set(), struct{}{})
		}
		p.followResource(id, resource.ResourceRef)
	}
}

func (p *planner) followResource(owner string, resource argoapi.ResourceRef) {
	var unselected []string
	for _, app := range p.Apps {
		managed := resource.App() == app.ID() || app.Set() != "" && resource.Set() == app.Set()
		switch {
		case app.ID() == owner || !managed && !holdsApp(resource, app.Application):
		case !p.doomed[app.ID()]:
			unselected = append(unselected, app.ID())
		case managed:
			p.family.Connect(owner, app.ID(), struct{}{})
		}
	}
	if unselected == nil {
		return
	}
	cause, remedy := fmt.Sprintf("deleting %s would also delete %s, which is not selected", owner, ordering.Some(unselected)), "Select the child too, or leave the parent out."
	if resource.App() == "" {
		cause += ", with its " + resource.String()
		remedy = "Select those too, or leave " + owner + " out. An AppGraph takes the apps of a set with spec.includeSetApps."
	}
	p.refuse(FaultUnselected, unselected, cause, remedy)
}

// holdsApp reports a resource whose deletion has Kubernetes delete the app.
func holdsApp(resource argoapi.ResourceRef, app *argoapi.Application) bool {
	switch resource.Kind {
	case "Namespace":
		return resource.Name == app.Namespace
	case "CustomResourceDefinition":
		return resource.Name == "applications.argoproj.io" || resource.Name == "applicationsets.argoproj.io" && app.Set() != ""
	}
	return false
}

func (p *planner) refuseRecreation(app *argoapi.Application) {
	id := app.ID()
	if set := app.Set(); p.doomed[id] && set != "" && !p.sets[set] {
		namespace, name := argoapi.SplitID(set)
		p.refuse(FaultRecreated, []string{id}, fmt.Sprintf("ApplicationSet %s would recreate %s", set, id),
			fmt.Sprintf("First run `kubectl -n %s delete applicationset %s --cascade=orphan`.", namespace, name))
	}
	for _, child := range app.Children() {
		if p.doomed[child] && !p.doomed[id] {
			p.refuse(FaultRecreated, []string{child}, fmt.Sprintf("%s would recreate %s", id, child), "Select the parent too, or remove the app from the parent's source.")
		}
	}
}
