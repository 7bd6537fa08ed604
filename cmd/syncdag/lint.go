package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/internal/lint"
	"github.com/syncdag/syncdag/internal/manifest"
)

func (c *cli) lint() *cobra.Command {
	command := &cobra.Command{
		Use:     "lint PATH... | -",
		Short:   "Find what is wrong with an order; exits 1 on any finding that is not a warning",
		Example: "  syncdag lint apps/\n  syncdag lint --live -o json",
	}
	source, format := c.lookingFlags(command), outputFlag(command, "text", "json")
	ignore := command.Flags().StringSlice("ignore", nil, "names of findings to leave out")
	command.RunE = func(command *cobra.Command, args []string) error {
		in, err := source.load(command.Context(), args)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(in.Faults, func(f generator.Fault) bool { return f.Name == manifest.FaultUnreadable }) {
			return in.Faults.Err()
		}
		findings := slices.DeleteFunc(append(generator.Faults{}, lint.Check(in.Result, in.rules)...), func(f generator.Fault) bool { return slices.Contains(*ignore, f.Name) })
		var text strings.Builder
		for _, finding := range findings {
			fmt.Fprintln(&text, finding)
		}
		if err := printAs(c, format, struct {
			Findings generator.Faults `json:"findings"`
		}{findings}, text.String()); err != nil {
			return err
		}
		warnings := len(findings.Warnings())
		c.sayf("%s, %s", generator.Count(len(findings)-warnings, "error"), generator.Count(warnings, "warning"))
		if findings.Err() != nil {
			return errReported
		}
		return nil
	}
	return command
}
