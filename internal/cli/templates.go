package cli

import "github.com/spf13/cobra"

func (c *cli) templates() *cobra.Command {
	command := &cobra.Command{
		Use: "templates", Short: "Print the template library and the RBAC of its pods", Args: cobra.NoArgs,
		Example: "  syncdag templates --image registry.example.com/syncdag:v1 | kubectl apply -f -",
	}
	place, image, format := c.placeFlags(command), c.imageFlag(command), outputFlag(command, "yaml", "json")
	platformUser := platformUserFlag(command)
	command.RunE = func(*cobra.Command, []string) error {
		options := place()
		options.Image, options.LibraryOnly, options.PlatformUser = image(), true, *platformUser
		return c.export(options, format)
	}
	return command
}
