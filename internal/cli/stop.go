package cli

import (
	"context"
	"errors"
	"slices"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/store/request"
	"github.com/syncdag/syncdag/internal/workflow/runs"
)

func (c *cli) stop() *cobra.Command {
	command := &cobra.Command{
		Use: "stop GRAPH | WORKFLOW | @latest", Short: "Stop runs and the syncs that they have under way", Args: cobra.ExactArgs(1), ValidArgsFunction: c.completeGraphs,
	}
	unfinished := c.unfinishedFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, name := command.Context(), args[0]
		if appGraph, err := c.appGraph(ctx, name); err == nil {
			return c.stopGraph(ctx, appGraph)
		}
		workflows, err := unfinished(ctx)
		if err != nil {
			return err
		}
		if name == "@latest" && len(workflows) > 0 {
			name = workflows[len(workflows)-1].Name
		}
		workflows = slices.DeleteFunc(workflows, func(w wfv1.Workflow) bool { return w.Name != name })
		if len(workflows) == 0 {
			return badInput("%s is neither an AppGraph nor an unfinished workflow of syncdag's", name)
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

func (c *cli) stopGraph(ctx context.Context, appGraph *v1alpha1.AppGraph) error {
	asker := request.Asker{Client: c.connected, AppGraph: client.ObjectKeyFromObject(appGraph), Say: c.sayf}
	answer, err := asker.Stop(ctx, c.whoAmI(ctx).Username)
	switch {
	case err != nil:
		return err
	case answer == nil:
		c.sayf("The controller has not answered; `syncdag check` tells whether it is running. It stops the runs of %s before it does anything else.", appGraph.Name)
		return nil
	case answer.Refused != "":
		return errors.New("nothing was stopped: " + answer.Refused)
	case answer.Stopped == nil:
		c.sayf("%s has no run under way, and now no rollback or approved release that waits; `syncdag suspend %[1]s` keeps it from starting one.", appGraph.Name)
	}
	for _, number := range answer.Stopped {
		c.sayf("✔ stopped %s", model.RunName(appGraph.Name, number))
	}
	return nil
}
