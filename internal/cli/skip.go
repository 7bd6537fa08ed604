package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/guard"
)

func (c *cli) skip() *cobra.Command {
	var clusters []string
	var reason string
	var undo bool
	command := c.graphCommand("skip", "Pass over an app or a cluster, so that nothing waits for it", func(command *cobra.Command, appGraph *v1alpha1.AppGraph, apps []string) error {
		switch {
		case apps == nil && clusters == nil:
			return badInput("name what to pass over, with --app or --cluster")
		case reason == "" && !undo:
			return badInput("say why with --reason, which the status shows")
		}
		if isBarring := func(app string) bool { return slices.Contains(appGraph.Status.Barring, app) }; slices.ContainsFunc(apps, isBarring) && !undo {
			return c.dismiss(command.Context(), appGraph, apps, clusters, reason)
		}
		if err := requireClusters(appGraph, clusters); err != nil && !undo {
			return err
		}
		if slices.ContainsFunc(apps, v1alpha1.IsRing) {
			return badInput("a ring cannot be passed over; name its clusters with --cluster")
		}
		var named []v1alpha1.Skip
		for _, id := range apps {
			named = append(named, v1alpha1.Skip{App: id, Reason: reason})
		}
		// The spec gets the destination, so that no later change of a label moves the skip or ends it.
		destinations := graph.Set{}
		for _, cluster := range clusters {
			destinations[destinationOf(appGraph, cluster)] = true
		}
		for _, destination := range destinations.Sorted() {
			named = append(named, v1alpha1.Skip{Cluster: destination, Reason: reason})
		}
		isNamed := func(skip v1alpha1.Skip) bool {
			return slices.Contains(apps, argoapi.Qualify(skip.App, appGraph.Namespace)) || destinations[destinationOf(appGraph, skip.Cluster)]
		}
		if undo && !slices.ContainsFunc(appGraph.Spec.Skip, isNamed) {
			return badInput("spec.skip of %s has none of these", appGraph.Name)
		}
		if err := c.editSpec(command.Context(), appGraph, func(spec *v1alpha1.AppGraphSpec) {
			spec.Skip = slices.DeleteFunc(spec.Skip, isNamed)
			if !undo {
				spec.Skip = append(spec.Skip, named...)
			}
		}); err != nil {
			return err
		}
		subject := ordering.Some(slices.Concat(apps, clusters))
		if undo {
			c.sayf("✔ what comes after %s waits for it again", subject)
		} else {
			c.sayf("✔ nothing waits for %s or its gates any more, not even a prune of what it may use. It stays held, and is released whenever it can be; --undo ends this.", subject)
		}
		return nil
	})
	command.Example = "  syncdag skip --app legacy --reason 'its folder is gone'\n  syncdag skip fleet --cluster eu-3 --reason INC-42\n  syncdag skip fleet --cluster eu-3 --undo"
	command.Flags().StringSliceVar(&clusters, "cluster", nil, "these clusters of a ring, by their names or URLs")
	command.Flags().StringVar(&reason, "reason", "", "shown in the status")
	command.Flags().BoolVar(&undo, "undo", false, "wait for them again")
	return command
}

// dismiss is for apps that have left. It edits no spec, as there is nothing left to pass over afterwards.
func (c *cli) dismiss(ctx context.Context, appGraph *v1alpha1.AppGraph, apps, clusters []string, reason string) error {
	isPresent := func(app string) bool { return !slices.Contains(appGraph.Status.Barring, app) }
	if clusters != nil || slices.ContainsFunc(apps, isPresent) {
		return badInput("skip what has left, %s, in a command of its own", ordering.Some(appGraph.Status.Barring))
	}
	var waiting []string
	for _, record := range appGraph.Status.Apps {
		if record.Reason == guard.Barred.Name {
			waiting = append(waiting, c.short(record.Name))
		}
	}
	answer, err := c.ask(ctx, appGraph, v1alpha1.Request{Dismiss: apps, Reason: reason})
	if err != nil {
		return err
	}
	if answer.Refused != "" {
		return errors.New(answer.Refused)
	}
	c.sayf("✔ nothing waits for %s any more. What it had kept out goes on with release %d, through any other gates, to: %s",
		c.short(ordering.Some(apps)), appGraph.Status.LastRelease, cmp.Or(ordering.Some(waiting), "no app, as none has a change"))
	if others := slices.DeleteFunc(slices.Clone(appGraph.Status.Barring), func(app string) bool { return slices.Contains(apps, app) }); len(others) > 0 {
		c.sayf("Apps may still wait for %s.", c.short(ordering.Some(others)))
	}
	return nil
}
