package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/internal/runs"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/templates"
)

func (c *cli) approve() *cobra.Command {
	command := &cobra.Command{Use: "approve APP", Short: "Let an app pass its approve gate", Args: cobra.ExactArgs(1), ValidArgsFunction: c.completeApps}
	unfinished := c.unfinishedFlag(command)
	reject := command.Flags().Bool("reject", false, "fail the gate instead")
	reason := command.Flags().String("reason", "", "recorded on the gate")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, id := command.Context(), c.qualify(args[0])
		workflows, err := unfinished(ctx)
		if err != nil {
			return err
		}
		ending := workflow.Ending{Phase: wfv1.NodeSucceeded, Message: "approved"}
		if *reject {
			ending = workflow.Ending{Phase: wfv1.NodeFailed, Message: "rejected"}
		}
		ending.Message = strings.TrimSuffix(fmt.Sprintf("%s by %s: %s", ending.Message, c.whoAmI(ctx), *reason), ": ")
		var waiting []string
		// Only the newest run's gate: an older run's is for a revision that has been passed over.
		for i := len(workflows) - 1; i >= 0; i-- {
			tasks, err := workflow.Tasks(&workflows[i])
			if err != nil && slices.ContainsFunc(tasks, func(task workflow.Task) bool { return task.App == id }) {
				return fmt.Errorf("%s: %w", workflows[i].Name, err)
			}
			for _, task := range tasks {
				if task.Gate != templates.Approve || task.Phase != wfv1.NodeRunning {
					continue
				}
				if waiting = append(waiting, task.App); task.App == id {
					if *reject {
						if err := runs.ForbidRetries(ctx, c.connected, &workflows[i]); err != nil {
							return err
						}
					}
					if err := runs.Complete(ctx, c.connected, &workflows[i], map[string]workflow.Ending{task.NodeID: ending}); err != nil {
						return fmt.Errorf("the gate may have just ended; try again: %w", err)
					}
					c.sayf("✔ %s in %s was %s", id, workflows[i].Name, ending.Message)
					return nil
				}
			}
		}
		if waiting != nil {
			return fmt.Errorf("%s is not waiting for approval; these are: %s", id, generator.Some(waiting))
		}
		return fmt.Errorf("%s is not waiting for approval, nor is any other app", id)
	}
	return command
}

func (c *cli) whoAmI(ctx context.Context) string {
	review := &authenticationv1.SelfSubjectReview{}
	if err := c.connected.Create(ctx, review); err != nil {
		return "an unknown user"
	}
	return review.Status.UserInfo.Username
}
