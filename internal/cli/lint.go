package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/repo/lint"
	"github.com/syncdag/syncdag/internal/repo/manifest"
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
		in, err := source.read(command.Context(), args)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(in.Faults, func(f ordering.Fault) bool { return f.Name == manifest.FaultUnreadable }) {
			return in.Faults.Err()
		}
		findings := slices.DeleteFunc(append(ordering.Faults{}, source.findings(in)...), func(f ordering.Fault) bool { return slices.Contains(*ignore, f.Name) })
		var text strings.Builder
		for _, finding := range findings {
			fmt.Fprintln(&text, finding)
		}
		if err := printAs(c, format, struct {
			Findings ordering.Faults `json:"findings"`
		}{findings}, text.String()); err != nil {
			return err
		}
		warnings := len(findings.Warnings())
		c.sayf("%s, %s", ordering.Count(len(findings)-warnings, "error"), ordering.Count(warnings, "warning"))
		if findings.Err() != nil {
			return errReported
		}
		return nil
	}
	return command
}

// findings go by --config, or else by each AppGraph that the files hold.
func (s *source) findings(in *loaded) ordering.Faults {
	if s.config != "" {
		return lint.Check(in.Result, in.rules)
	}
	return lint.CheckDeclared(in.Result, in.rules, s.narrowed)
}
