package cli

import (
	"context"
	"slices"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/workflow"
)

func workflowNamespaceFlag(command *cobra.Command) *string {
	return command.Flags().String("workflow-namespace", "", "namespace of the workflows (default syncdag, argo, Argo CD's, and those of the AppGraphs)")
}

// unfinishedFlag adds --workflow-namespace, and returns a lister of syncdag's unfinished Workflows, oldest first.
func (c *cli) unfinishedFlag(command *cobra.Command) func(context.Context) ([]wfv1.Workflow, error) {
	chosen := workflowNamespaceFlag(command)
	return func(ctx context.Context) ([]wfv1.Workflow, error) {
		workflows, err := c.workflows(ctx, *chosen)
		return slices.DeleteFunc(workflows, func(w wfv1.Workflow) bool { return w.Status.Fulfilled() }), err
	}
}

// workflows returns syncdag's Workflows in a namespace or, for "", wherever they may be. The oldest comes first.
func (c *cli) workflows(ctx context.Context, chosen string) (workflows []wfv1.Workflow, err error) {
	cluster, err := c.connect()
	if err != nil {
		return nil, err
	}
	namespaces := graph.SetOf(chosen)
	if chosen == "" {
		namespaces = graph.SetOf(c.localNamespaces()...)
		graphs, _ := c.appGraphs(ctx, c.namespace()) // workflows also run without the CRD
		for i := range graphs {
			namespaces[workflow.Namespace(graphs[i].Spec)] = true
		}
	}
	forbidden := 0
	for namespace := range namespaces {
		list := &wfv1.WorkflowList{}
		err := cluster.List(ctx, list, client.InNamespace(namespace), client.MatchingLabels{v1alpha1.LabelManagedBy: v1alpha1.ManagedBy})
		if apierrors.IsForbidden(err) {
			forbidden++
		}
		if err != nil && (!apierrors.IsForbidden(err) || forbidden == len(namespaces)) {
			return nil, err
		}
		workflows = append(workflows, list.Items...)
	}
	slices.SortStableFunc(workflows, func(a, b wfv1.Workflow) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return workflows, nil
}

// findWorkflow returns nil where syncdag has no Workflow of that name.
func (c *cli) findWorkflow(ctx context.Context, namespace, name string) (*wfv1.Workflow, error) {
	workflows, err := c.workflows(ctx, namespace)
	for i := range slices.Backward(workflows) {
		if workflows[i].Name == name || name == "@latest" {
			return &workflows[i], nil
		}
	}
	return nil, err
}

// orOnWorkflow lets a graphCommand take the name of a Workflow too. An AppGraph of that name comes first.
func (c *cli) orOnWorkflow(command *cobra.Command, act func(context.Context, *wfv1.Workflow) error) *cobra.Command {
	namespace, onGraph := workflowNamespaceFlag(command), command.RunE
	command.Use = command.Name() + " [GRAPH | WORKFLOW]"
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 0 || command.Flags().Changed("app") {
			return onGraph(command, args)
		}
		_, noGraph := c.appGraph(command.Context(), args[0])
		if noGraph == nil {
			return onGraph(command, args)
		}
		if wf, _ := c.findWorkflow(command.Context(), *namespace, args[0]); wf != nil {
			return act(command.Context(), wf)
		}
		return noGraph
	}
	return command
}
