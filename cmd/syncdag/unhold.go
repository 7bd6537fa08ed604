package main

import (
	"context"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/internal/hold"
	"github.com/syncdag/syncdag/internal/kube"
)

func (c *cli) unhold() *cobra.Command {
	command := &cobra.Command{
		Use: "unhold [GRAPH]", Short: "Give held apps back to auto-sync; with no name, all of them", Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: c.completeGraphs,
	}
	place := c.placeFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		cluster, err := c.connect()
		if err != nil {
			return err
		}
		in, err := kube.ReadInput(command.Context(), cluster, place().AppNamespaces)
		if err != nil {
			return err
		}
		// The AppGraph itself may be gone already.
		return c.lift(command.Context(), cluster, in, func(owner string) bool { return len(args) == 0 || owner == argocd.Qualify(args[0], c.namespace()) })
	}
	return command
}

func (c *cli) lift(ctx context.Context, cluster client.Client, in generator.Input, matches func(owner string) bool) error {
	freed, err := hold.Lift(ctx, cluster, in, matches)
	switch {
	case err != nil:
	case freed == nil:
		c.sayf("No app was held.")
	default:
		c.sayf("✔ auto-sync has these back, in no order: %s\nIf the hold is also in git, remove it there, or they freeze again.", generator.Some(freed))
	}
	return err
}
