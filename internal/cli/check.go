package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/syncdag/syncdag/internal/cli/check"
)

func (c *cli) check() *cobra.Command {
	command := &cobra.Command{Use: "check", Short: "Check the cluster's CRDs, versions, library, RBAC, holds and engine settings", Args: cobra.NoArgs}
	place, format := c.placeFlags(command), outputFlag(command, "text", "json")
	command.RunE = func(command *cobra.Command, _ []string) error {
		cluster, err := c.connect()
		if err != nil {
			return err
		}
		// Otherwise a cluster that is out of reach would look like one with no CRDs.
		if _, err := cluster.RESTMapper().RESTMapping(corev1.SchemeGroupVersion.WithKind("ConfigMap").GroupKind()); err != nil {
			return err
		}
		items, err := check.Run(command.Context(), cluster, place())
		if err != nil {
			return badInput("%w", err)
		}
		var text strings.Builder
		for _, item := range items {
			fmt.Fprintln(&text, map[check.Level]string{check.Passed: "✔", check.Warning: "!", check.Failed: "✖"}[item.Level], item.Message)
			if item.Remedy != "" {
				fmt.Fprintln(&text, " ", item.Remedy)
			}
		}
		if err := printAs(c, format, items, text.String()); err != nil || !slices.ContainsFunc(items, func(item check.Item) bool { return item.Level == check.Failed }) {
			return err
		}
		return errReported
	}
	return command
}
