package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/internal/git"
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
		matches := func(owner string) bool { return len(args) == 0 || owner == argocd.Qualify(args[0], c.namespace()) }
		comingBack, err := c.stopKeepingHolds(command.Context(), in, matches)
		if err != nil {
			return err
		}
		comingBack = append(comingBack, committedHolds(command.Context(), in, matches)...)
		if err := c.lift(command.Context(), cluster, in, matches); err != nil || comingBack == nil {
			return err
		}
		return fmt.Errorf("the hold is in git, so the apps are not free yet:\n%s", strings.Join(comingBack, "\n"))
	}
	return command
}

// stopKeepingHolds removes spec.hold from the AppGraphs that match, and tells of those that git will give it back to.
func (c *cli) stopKeepingHolds(ctx context.Context, in generator.Input, matches func(owner string) bool) (comingBack []string, err error) {
	graphs, _ := c.appGraphs(ctx, c.namespace()) // a hold can outlive the CRD, and be lifted by someone who cannot read AppGraphs
	for i := range graphs {
		appGraph, id := &graphs[i], argocd.ID(graphs[i].Namespace, graphs[i].Name)
		if appGraph.Spec.Hold == nil || !matches(id) {
			continue
		}
		if by := hold.AskedForInGit(in, appGraph); by != nil {
			comingBack = append(comingBack, fmt.Sprintf("%s applies AppGraph %s from git: remove spec.hold there", by.ID(), appGraph.Name))
			continue
		}
		if err := c.editSpec(ctx, appGraph, func(spec *v1alpha1.AppGraphSpec) { spec.Hold = nil }); err != nil {
			return nil, err
		}
		c.sayf("✔ AppGraph %s no longer has spec.hold", appGraph.Name)
	}
	return comingBack, nil
}

// committedHolds says what to remove from git. In a checkout that has the line, it says where.
func committedHolds(ctx context.Context, in generator.Input, matches func(owner string) bool) (advice []string) {
	for _, committed := range hold.FindCommitted(in, matches) {
		advice = append(advice, committed.String())
		if places, err := git.Run(ctx, ".", nil, "grep", "--line-number", "--full-name", "--word-regexp", "--fixed-strings", "-e", committed.Line(), "--", ":/"); err == nil {
			advice = append(advice, places)
		}
	}
	return advice
}

func (c *cli) lift(ctx context.Context, cluster client.Client, in generator.Input, matches func(owner string) bool) error {
	freed, err := hold.Lift(ctx, cluster, in, matches)
	switch {
	case err != nil:
	case freed != nil:
		c.sayf("✔ auto-sync has these back, in no order: %s", generator.Some(freed))
	case hold.FindCommitted(in, matches) == nil:
		c.sayf("No app was held.")
	}
	return err
}
