package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/hold"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/view/draw"
)

func (c *cli) unhold() *cobra.Command {
	command := &cobra.Command{
		Use: "unhold [GRAPH]", Short: "Give held apps back to auto-sync; with no name, all of them", Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: c.completeGraphs,
	}
	place, confirm := c.placeFlags(command), c.confirmFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		cluster, err := c.connect()
		if err != nil {
			return err
		}
		// The AppGraph itself may be gone already.
		matches := func(owner string) bool { return len(args) == 0 || owner == argoapi.Qualify(args[0], c.namespace()) }
		graphs, _ := c.appGraphs(ctx, c.namespace()) // a hold can outlive the CRD, and be lifted by someone who cannot read AppGraphs
		graphs = slices.DeleteFunc(graphs, func(appGraph v1alpha1.AppGraph) bool { return !matches(argoapi.ID(appGraph.Namespace, appGraph.Name)) })
		in, err := readAll(ctx, cluster, place(), graphs)
		if err != nil {
			return err
		}
		if keptOut := keptOutBy(in, graphs); keptOut != "" {
			c.sayf("Auto-sync would deploy these, past their gates and rollbacks:\n%s", keptOut)
			if err := confirm(ctx, "Deploy them?"); err != nil {
				return err
			}
		}
		windowless := windowlessOf(in, graphs)
		comingBack, err := c.stopKeepingHolds(ctx, in, graphs)
		if err != nil {
			return err
		}
		comingBack = append(comingBack, committedHolds(ctx, in, matches)...)
		if err := c.lift(ctx, in, matches, windowless); err != nil || comingBack == nil {
			return err
		}
		return fmt.Errorf("the hold is in git, so the apps are not free yet:\n%s", strings.Join(comingBack, "\n"))
	}
	return command
}

// keptOutBy has a line for each app that auto-sync would take past a gate or a rollback.
func keptOutBy(in ordering.Input, graphs []v1alpha1.AppGraph) string {
	var lines []string
	for i := range graphs {
		for _, deployment := range hold.KeptOut(in, &graphs[i]) {
			lines = append(lines, "  "+draw.Printable(deployment))
		}
	}
	return strings.Join(lines, "\n")
}

func windowlessOf(in ordering.Input, graphs []v1alpha1.AppGraph) (apps []string) {
	for i := range graphs {
		apps = append(apps, hold.Windowless(in, &graphs[i])...)
	}
	return apps
}

// stopKeepingHolds removes spec.hold from the AppGraphs, and tells of those that git will give it back to.
func (c *cli) stopKeepingHolds(ctx context.Context, in ordering.Input, graphs []v1alpha1.AppGraph) (comingBack []string, err error) {
	for i := range graphs {
		appGraph := &graphs[i]
		if appGraph.Spec.Hold == nil {
			continue
		}
		if inGit := hold.FindInGit(in, appGraph); inGit != nil && inGit.Holds && appGraph.DeletionTimestamp == nil {
			comingBack = append(comingBack, whereInGit(ctx, appGraph, inGit)+"\nRemove spec.hold there.")
			// That frees the apps from the admission policy for as long as no controller runs, so that they can get that commit.
			forget := client.RawPatch(types.MergePatchType, []byte(`{"status":{"hold":null}}`))
			if err := c.connected.Status().Patch(ctx, appGraph, forget); err != nil {
				return nil, err
			}
			continue
		}
		if err := c.editSpec(ctx, appGraph, func(spec *v1alpha1.AppGraphSpec) { spec.Hold = nil }); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		c.sayf("✔ AppGraph %s no longer has spec.hold", appGraph.Name)
	}
	return comingBack, nil
}

// lift removes windows. windowless are the apps that have just been freed from the admission policy alone.
func (c *cli) lift(ctx context.Context, in ordering.Input, matches func(owner string) bool, windowless []string) error {
	freed, err := hold.Lift(ctx, c.connected, in, matches)
	if err != nil {
		return err
	}
	freed = append(freed, windowless...)
	c.sayFreed(freed)
	if freed == nil && hold.FindCommitted(in, matches) == nil {
		c.sayf("No app was held.")
	}
	return hold.Refresh(ctx, c.connected, freed)
}

func (c *cli) sayFreed(apps []string) {
	if apps != nil {
		c.sayf("✔ auto-sync has these back, in no order: %s", ordering.Some(apps))
	}
}
