package cli

import (
	"context"
	"slices"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/spf13/cobra"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/workflow/runs"
)

// graphCommand makes a command that acts on an AppGraph, or on the apps that --app names.
func (c *cli) graphCommand(use, short string, act func(*cobra.Command, *v1alpha1.AppGraph, []string) error) *cobra.Command {
	command := &cobra.Command{Use: use + " [GRAPH]", Short: short, Args: cobra.MaximumNArgs(1), ValidArgsFunction: c.completeGraphs}
	names := command.Flags().StringSlice("app", nil, "only these apps")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("app", c.completeApps))
	command.RunE = func(command *cobra.Command, args []string) error {
		appGraph, err := c.graphOf(command.Context(), args, append(*names, "")[0])
		if err != nil {
			return err
		}
		known := appsOf(appGraph)
		if use == "skip" {
			known = append(known, appGraph.Status.Barring...)
		}
		apps, err := c.pick(known, *names...)
		if err != nil {
			return err
		}
		return act(command, appGraph, apps)
	}
	return command
}

func (c *cli) suspend() *cobra.Command {
	command := c.graphCommand("suspend", "Stop releasing a graph or a workflow, or some of its apps", func(command *cobra.Command, appGraph *v1alpha1.AppGraph, apps []string) error {
		if slices.ContainsFunc(apps, v1alpha1.IsRing) {
			return badInput("a ring cannot be suspended; suspend the AppGraph, or give the ring the gate approve")
		}
		if err := c.editSpec(command.Context(), appGraph, func(spec *v1alpha1.AppGraphSpec) {
			spec.Suspend = spec.Suspend || apps == nil
			spec.SuspendedApps = slices.Compact(slices.Sorted(slices.Values(append(spec.SuspendedApps, apps...))))
		}); err != nil {
			return err
		}
		c.sayf("✔ suspended %s; a sync that has begun runs to its end", subjectOf(appGraph, apps))
		return nil
	})
	return c.orOnWorkflow(command, func(ctx context.Context, wf *wfv1.Workflow) error {
		if err := runs.Suspend(ctx, c.connected, wf, true); err != nil {
			return err
		}
		c.sayf("✔ suspended %s; a sync that has begun runs to its end", wf.Name)
		return nil
	})
}

func subjectOf(appGraph *v1alpha1.AppGraph, apps []string) string {
	if apps == nil {
		return appGraph.Name
	}
	return ordering.Some(apps)
}
