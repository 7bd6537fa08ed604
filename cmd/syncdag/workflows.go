package main

import (
	"cmp"
	"context"
	"slices"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/graph"
)

// unfinishedFlag adds --workflow-namespace, and returns a lister of syncdag's unfinished Workflows, oldest first.
func (c *cli) unfinishedFlag(command *cobra.Command) func(context.Context) ([]wfv1.Workflow, error) {
	chosen := command.Flags().String("workflow-namespace", "", "namespace of the workflows (default syncdag, and those of the AppGraphs)")
	return func(ctx context.Context) ([]wfv1.Workflow, error) {
		cluster, err := c.connect()
		if err != nil {
			return nil, err
		}
		namespaces := graph.SetOf(cmp.Or(*chosen, v1alpha1.DefaultWorkflowNamespace))
		if *chosen == "" {
			graphs, _ := c.appGraphs(ctx, c.namespace()) // workflows also run without the CRD
			for i := range graphs {
				namespaces[generator.WorkflowNamespace(graphs[i].Spec)] = true
			}
		}
		var workflows []wfv1.Workflow
		for namespace := range namespaces {
			list := &wfv1.WorkflowList{}
			if err := cluster.List(ctx, list, client.InNamespace(namespace), client.MatchingLabels{v1alpha1.LabelManagedBy: v1alpha1.ManagedBy}); err != nil {
				return nil, err
			}
			workflows = append(workflows, slices.DeleteFunc(list.Items, func(w wfv1.Workflow) bool { return w.Status.Fulfilled() })...)
		}
		slices.SortStableFunc(workflows, func(a, b wfv1.Workflow) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
		return workflows, nil
	}
}
