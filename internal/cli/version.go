package cli

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/syncdag/syncdag/deploy"
)

func currentVersion() string { return deploy.Version() }

func (c *cli) version() *cobra.Command {
	command := &cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs}
	format := outputFlag(command, "text", "json")
	command.RunE = func(*cobra.Command, []string) error {
		platform := runtime.GOOS + "/" + runtime.GOARCH
		return printAs(c, format, struct {
			Version  string `json:"version"`
			Platform string `json:"platform"`
		}{currentVersion(), platform}, "syncdag "+currentVersion()+" "+platform+"\n")
	}
	return command
}
