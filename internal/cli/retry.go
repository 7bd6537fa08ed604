package cli

import (
	"context"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/spf13/cobra"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/view/progress"
	"github.com/syncdag/syncdag/internal/view/standing"
	"github.com/syncdag/syncdag/internal/workflow/runs"
)

func (c *cli) retry() *cobra.Command {
	var follow *follower
	command := c.graphCommand("retry", "Try failed apps again, at the same revision", func(command *cobra.Command, appGraph *v1alpha1.AppGraph, apps []string) error {
		if apps == nil {
			for _, record := range appGraph.Status.Apps {
				if standing.MayRetry(record) {
					apps = append(apps, record.Name)
				}
			}
		}
		if apps == nil {
			c.sayf("No app of %s has failed.", appGraph.Name)
			return nil
		}
		return follow.request(command.Context(), appGraph, v1alpha1.Request{Apps: apps})
	})
	follow = c.followFlags(command)
	return c.orOnWorkflow(command, func(ctx context.Context, ended *wfv1.Workflow) error {
		switch {
		case ended.Labels[v1alpha1.LabelGraphUID] != "":
			return badInput("%s is a run of an AppGraph; use `syncdag retry %s`", ended.Name, ended.Labels[v1alpha1.LabelGraph])
		case !hasFailed(ended):
			return badInput("%s has not failed", ended.Name)
		case hasLocalSteps(ended) && follow.detach:
			return errLocalDetached
		}
		wf, err := runs.Retry(ctx, c.connected, ended)
		if err != nil {
			return err
		}
		return follow.own(ctx, wf)
	})
}

// hasFailed does not wait for the engine to say so, as `run` does not either.
func hasFailed(wf *wfv1.Workflow) bool {
	phase := progress.Describe(wf, time.Now()).Phase
	return phase == wfv1.WorkflowFailed || phase == wfv1.WorkflowError
}
