package main

import (
	"github.com/spf13/cobra"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

func (c *cli) retry() *cobra.Command {
	var follow *follower
	command := c.graphCommand("retry", "Try failed apps again, at the same revision", func(command *cobra.Command, appGraph *v1alpha1.AppGraph, apps []string) error {
		if apps == nil {
			for _, record := range appGraph.Status.Apps {
				if record.State == v1alpha1.StateFailed {
					apps = append(apps, record.Name)
				}
			}
		}
		if apps == nil {
			c.sayf("No app of %s has failed.", appGraph.Name)
			return nil
		}
		return follow.request(command.Context(), appGraph, v1alpha1.Request{Apps: apps})
	})
	follow = c.followFlags(command)
	return command
}
