package check

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/controller"
	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/kube"
)

// holds finds automated apps that a hold misses, and held apps that no AppGraph releases.
func (c *checker) holds(ctx context.Context, hasGraphs bool) {
	in, err := kube.ReadInput(ctx, c.client, c.options.AppNamespaces)
	released := graph.Set{}
	var missed, frozen []string
	for _, namespace := range c.options.AppNamespaces {
		graphs := &v1alpha1.AppGraphList{}
		if hasGraphs && err == nil {
			err = c.client.List(ctx, graphs, client.InNamespace(namespace))
		}
		for i := range graphs.Items {
			rules := controller.Rules(&graphs.Items[i])
			order, _ := generator.NewOrder(in, rules) // its faults are in its status
			for _, id := range order.Selected() {
				released[id] = true
			}
			for _, fault := range generator.RunningAhead(in, order) {
				if !rules.Names(rules.Spec.HoldExcept, fault.Apps[0]) {
					missed = append(missed, fault.Apps...)
				}
			}
		}
	}
	for _, app := range in.Apps {
		if app.AutoSyncs() && !argocd.RunsAhead(app.Application, in.Project(app.Application)) && !released[app.ID()] {
			frozen = append(frozen, app.ID())
		}
	}
	if missed != nil {
		c.add("hold", Failed, "these run ahead of their order: "+generator.Some(missed), "Run `syncdag hold GRAPH`, or list them in spec.holdExcept.")
	}
	if frozen != nil {
		c.add("hold", Failed, "these are held but in no AppGraph, so nothing syncs them: "+generator.Some(frozen), "Run `syncdag hold GRAPH --apply` again, or `syncdag unhold GRAPH`.")
	}
	if err != nil {
		c.add("hold", Failed, err.Error(), "Run this as someone who may list Applications, AppProjects and AppGraphs.")
	} else if missed == nil && frozen == nil {
		c.add("hold", Passed, "the holds cover the right apps", "")
	}
}
