package cli

import (
	"github.com/spf13/cobra"

	"github.com/syncdag/syncdag/internal/release/status"
	"github.com/syncdag/syncdag/internal/view/review"
	"github.com/syncdag/syncdag/internal/view/standing"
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
		why := standing.Explain(command.Context(), appGraph, c.qualify(args[0]), c.diagnose)
		reviews, text := c.reviews(command.Context(), appGraph, why.Chain[len(why.Chain)-1:]), ""
		for _, found := range reviews {
			text += c.describeReview(found)
		}
		if absence := c.absence(command.Context(), appGraph); absence != "" {
			why = standing.WithoutController(why, absence)
		}
		return printAs(c, format, struct {
			status.Explanation
			Reviews []*review.Review `json:"reviews,omitempty"`
		}{why, reviews}, c.short(why.Sentence)+"\n"+text+c.short(why.Remedy)+"\n")
	}
	return command
}
