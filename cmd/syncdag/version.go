package main

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the linker in a release.
var version string

func currentVersion() string {
	if info, known := debug.ReadBuildInfo(); known && version == "" {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return version
}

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
