package cli

import (
	"slices"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/spf13/cobra"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/workflow/runs"
)

func (c *cli) stop() *cobra.Command {
	command := &cobra.Command{
		Use: "stop GRAPH | WORKFLOW | @latest", Short: "Stop runs and the syncs that they have under way", Args: cobra.ExactArgs(1), ValidArgsFunction: c.completeGraphs,
	}
	unfinished := c.unfinishedFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, name := command.Context(), args[0]
		workflows, err := unfinished(ctx)
		if err != nil {
			return err
		}
		if name == "@latest" && len(workflows) > 0 {
			name = workflows[len(workflows)-1].Name
		}
		appGraph, notAGraph := c.appGraph(ctx, name)
		workflows = slices.DeleteFunc(workflows, func(w wfv1.Workflow) bool {
			return w.Name != name && (notAGraph != nil || w.Labels[v1alpha1.LabelGraphUID] != string(appGraph.UID))
		})
		if len(workflows) == 0 && notAGraph != nil {
			return badInput("%s is neither an AppGraph nor an unfinished workflow of syncdag's", name)
		} else if len(workflows) == 0 {
			c.sayf("%s has no run under way; `syncdag suspend %s` keeps it from starting one.", name, name)
		}
		for i := range workflows {
			if err := runs.Stop(ctx, step.Direct(c.connected), &workflows[i]); err != nil {
				return err
			}
			c.sayf("✔ stopped %s", workflows[i].Name)
		}
		return nil
	}
	return command
}
