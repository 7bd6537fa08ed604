package main

import (
	"github.com/spf13/cobra"

	"github.com/syncdag/syncdag/internal/release"
)

func (c *cli) why() *cobra.Command {
	command := &cobra.Command{
		Use: "why APP", Short: "Follow what an app waits for to its root cause", Args: cobra.ExactArgs(1), ValidArgsFunction: c.completeApps,
	}
	format := outputFlag(command, "text", "json")
	command.RunE = func(command *cobra.Command, args []string) error {
		appGraph, err := c.graphOf(command.Context(), nil, args[0])
		if err != nil {
			return err
		}
		chain := release.Explain(appGraph, c.qualify(args[0])).Chain
		c.diagnose(command.Context(), chain[len(chain)-1:])
		appGraph.Status.Apps = chain
		why := release.Explain(appGraph, c.qualify(args[0]))
		return printAs(c, format, why, c.short(why.Sentence)+"\n"+c.short(why.Remedy)+"\n")
	}
	return command
}
