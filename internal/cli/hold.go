package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/hold"
	ordering "github.com/syncdag/syncdag/internal/order"
)

func (c *cli) hold() *cobra.Command {
	command := &cobra.Command{
		Use:   "hold GRAPH | PATH...",
		Short: "Print or apply the sync window that leaves automated apps to syncdag",
		Long: "Print or apply the sync window that leaves automated apps to syncdag.\n\n" +
			"Held apps do not sync while the controller is down. Keep Argo CD,\nArgo Workflows and syncdag itself out of the hold with --except or spec.holdExcept.",
		Example: "  syncdag hold platform\n  syncdag hold platform --apply --except 'argo-*'",
	}
	source, format := c.sourceFlags(command), outputFlag(command, "yaml", "json")
	apply := command.Flags().Bool("apply", false, "write it to the AppProjects in the cluster")
	force := command.Flags().Bool("force", false, "hold a project that has allow windows, or may have some that cannot be read")
	except := command.Flags().StringSlice("except", nil, "apps to leave to auto-sync; globs are allowed")
	name := command.Flags().String("name", "", "with paths, the AppGraph that the hold belongs to (default that of --config, or release)")
	command.RunE = func(command *cobra.Command, args []string) error {
		in, order, err := source.order(command.Context(), args)
		if err != nil {
			return err
		}
		if *apply && !in.live {
			return badInput("--apply must see the live apps; name the AppGraph, or pass --live")
		}
		if *apply && in.rules.Spec.Hold != nil {
			return badInput("%s has spec.hold, so the controller keeps its hold; leave apps out with spec.holdExcept", in.name)
		}
		in.rules.Spec.HoldExcept = append(in.rules.Spec.HoldExcept, *except...)
		owner := argoapi.ID(cmp.Or(in.rules.Namespace, c.namespace()), cmp.Or(*name, in.name, "release"))
		holds, faults := hold.Plan(in.Input, order, in.rules, owner)
		if err := slices.DeleteFunc(faults, func(f ordering.Fault) bool {
			return *force && (f.Name == hold.FaultAllowWindow || f.Name == hold.FaultUnchecked)
		}).Err(); err != nil {
			return err
		}
		if holds == nil {
			c.sayf("No selected app has automated sync, so none needs holding.")
		} else {
			c.sayf("Held apps do not sync while the syncdag controller is down.")
		}
		if !*apply {
			text, err := hold.YAML(in.Input, holds, in.Values)
			if err != nil {
				return err
			}
			return printAs(c, format, append([]hold.Hold{}, holds...), text)
		}
		if err := hold.Apply(command.Context(), c.connected, in.Input, owner, holds); err != nil {
			return err
		}
		for _, held := range holds {
			c.sayf("✔ project %s holds %s", held.Project, ordering.Some(held.Apps))
		}
		c.sayf("If a project is managed from git, commit the window there too, or it may be removed.")
		return nil
	}
	return command
}
