package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/cli/dashboard"
)

func (c *cli) dashboard() *cobra.Command {
	command := &cobra.Command{
		Use: "dashboard [GRAPH]", Short: "Watch, review and approve releases in a browser", Args: cobra.MaximumNArgs(1), ValidArgsFunction: c.completeGraphs,
	}
	port := command.Flags().Uint16("port", 0, "where to listen on 127.0.0.1 (default any that is free)")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		cluster, err := c.connect()
		if err != nil {
			return err
		}
		find := func(ctx context.Context) (*v1alpha1.AppGraph, error) { return c.graphOf(ctx, args, "") }
		if _, err := find(ctx); err != nil && (len(args) > 0 || !c.hasNoAppGraphYet(ctx)) {
			return err
		}
		server, err := dashboard.Listen(*port, dashboard.Cluster{
			Client: cluster, Find: find, WhoAmI: c.whoAmI, Ask: c.ask, Absence: c.absence, Diagnose: c.diagnose,
		})
		if err != nil {
			return fmt.Errorf("%w; choose another --port", err)
		}
		c.sayf("Open this address. Whoever has it can act in your name, until you press Ctrl-C.")
		if err := c.print(server.Address() + "\n"); err != nil {
			return err
		}
		return server.Serve(ctx)
	}
	return command
}

// hasNoAppGraphYet is true of a cluster that lacks syncdag too.
func (c *cli) hasNoAppGraphYet(ctx context.Context) bool {
	graphs, err := c.appGraphs(ctx, c.namespace())
	return len(graphs) == 0 && (err == nil || meta.IsNoMatchError(err))
}
