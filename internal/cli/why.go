package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/status"
	"github.com/syncdag/syncdag/internal/view/review"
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
		why := c.explain(command.Context(), appGraph, c.qualify(args[0]))
		reviews, text := c.reviews(command.Context(), appGraph, why.Chain[len(why.Chain)-1:]), ""
		for _, found := range reviews {
			text += c.describeReview(found)
		}
		if absence := c.absence(command.Context(), appGraph); absence != "" {
			why.Sentence, why.Remedy = absence+". What it last said: "+why.Sentence, "Start the controller first."
		}
		return printAs(c, format, struct {
			status.Explanation
			Reviews []*review.Review `json:"reviews,omitempty"`
		}{why, reviews}, c.short(why.Sentence)+"\n"+text+c.short(why.Remedy)+"\n")
	}
	return command
}

// explain adds what the user's own rights show of the root cause.
func (c *cli) explain(ctx context.Context, appGraph *v1alpha1.AppGraph, id string) status.Explanation {
	diagnosed := *appGraph
	chain := status.Explain(appGraph, id).Chain
	c.diagnose(ctx, chain[len(chain)-1:])
	diagnosed.Status.Apps = chain
	return status.Explain(&diagnosed, id)
}
