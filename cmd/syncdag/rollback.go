package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/pages"
)

func (c *cli) rollback() *cobra.Command {
	var wish v1alpha1.Rollback
	var reason string
	var detach bool
	command := c.graphCommand("rollback", "Return to an earlier release, dependents first; exits 1 if that fails", func(command *cobra.Command, appGraph *v1alpha1.AppGraph, apps []string) error {
		if err := requireRings(appGraph, wish.Rings); err != nil {
			return err
		}
		switch {
		case slices.ContainsFunc(apps, v1alpha1.IsRing):
			return badInput("name a ring with --ring")
		case command.Flags().Changed("to") && (wish.To < 1 || wish.To > appGraph.Status.LastRelease):
			return badInput("%s has no release %d; `syncdag history` lists them", appGraph.Name, wish.To)
		}
		answer, err := c.ask(command.Context(), appGraph, v1alpha1.Request{Apps: apps, Rollback: &wish, Reason: reason})
		if err != nil {
			return err
		}
		if err := c.showRollback(answer); err != nil || wish.DryRun || detach {
			return err
		}
		return c.followRollback(command.Context(), appGraph)
	})
	command.Example = "  syncdag rollback shop --dry-run\n  syncdag rollback shop --app web --to 41 --reason INC-7\n  syncdag rollback fleet --ring canary"
	flags := command.Flags()
	flags.StringSliceVar(&wish.Rings, "ring", nil, "only the apps of these rings")
	flags.Int64Var(&wish.To, "to", 0, "the number of a release (default the one before the last that changed the apps)")
	flags.BoolVar(&wish.DryRun, "dry-run", false, "only show the plan")
	flags.StringVar(&reason, "reason", "", "shown in the status and the history")
	flags.BoolVar(&detach, "detach", false, "do not wait for it")
	return command
}

func (c *cli) showRollback(answer *v1alpha1.Answer) error {
	plan := answer.Rollback
	if plan == nil {
		return fmt.Errorf("nothing was rolled back: %s", cmp.Or(answer.Refused, "the controller is older than this command; run `syncdag install`"))
	}
	var lines []string
	if plan.Apps > 0 {
		lines = append(lines, fmt.Sprintf("Back to release %d, in this order:", plan.To))
	}
	for _, step := range plan.Steps {
		lines = append(lines, "  "+c.short(step))
	}
	if more := plan.Apps - len(plan.Steps); more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	for _, kept := range plan.Kept {
		lines = append(lines, "Left as it is: "+c.short(kept))
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(c.stdout, line); err != nil {
			return err
		}
	}
	if answer.Refused != "" {
		return errors.New("nothing was rolled back: " + answer.Refused)
	}
	return nil
}

// followRollback takes the AppGraph as it was before, and tells of each app whose rollback ends.
func (c *cli) followRollback(ctx context.Context, before *v1alpha1.AppGraph) error {
	said, failed := map[string]string{}, false
	for _, record := range before.Status.Apps {
		if record.Rollback == v1alpha1.RollbackSucceeded {
			said[record.Name] = record.Message
		}
	}
	err := wait.PollUntilContextCancel(ctx, lookEvery, true, func(ctx context.Context) (ended bool, err error) {
		appGraph, err := pages.Get(ctx, c.connected, client.ObjectKeyFromObject(before))
		ended = true
		for _, record := range appGraph.Status.Apps {
			isRunning := record.Rollback == v1alpha1.RollbackRunning
			ended, failed = ended && !isRunning, failed || record.Rollback == v1alpha1.RollbackFailed
			if isNews := record.Rollback != "" && said[record.Name] != record.Message; isNews && (!isRunning || record.State == v1alpha1.StateWaiting) {
				said[record.Name] = record.Message
				c.sayf("%s %s", rollbackMarks[record.Rollback], c.short(record.Sentence()))
			}
		}
		return ended, err
	})
	if err == nil && failed {
		return errReported
	}
	return err
}

var rollbackMarks = map[v1alpha1.RollbackPhase]string{v1alpha1.RollbackRunning: "◷", v1alpha1.RollbackSucceeded: "✔", v1alpha1.RollbackFailed: "✖"}
