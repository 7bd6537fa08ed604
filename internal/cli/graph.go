package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/view/draw"
	"github.com/syncdag/syncdag/internal/view/live"
)

func (c *cli) graph() *cobra.Command {
	command := &cobra.Command{
		Use:     "graph PATH... | -",
		Short:   "Show the order of apps",
		Example: "  syncdag graph apps/\n  syncdag graph --live -o html > order.html",
	}
	source, format := c.lookingFlags(command), outputFlag(command, "text", "dot", "mermaid", "json", "html")
	command.RunE = func(command *cobra.Command, args []string) error {
		in, order, err := source.order(command.Context(), args)
		if err != nil {
			return err
		}
		var state func(*ordering.Node) string
		if in.live {
			state = liveState
		}
		picture := draw.New(order, state)
		picture.Incomplete, picture.Unrendered = len(in.Gaps())+len(in.Unrendered) > 0, in.Unrendered
		switch format.value {
		case "dot":
			return c.print(picture.DOT())
		case "mermaid":
			return c.print(picture.Mermaid())
		case "html":
			page, err := live.StaticPage(picture, order)
			return c.printEncoded([]byte(page), err)
		}
		width, _, _ := terminalSize(c.stdout)
		return printAs(c, format, picture, picture.Text(max(width, 40)))
	}
	return command
}

func liveState(node *ordering.Node) string {
	var app *argoapi.Application
	if node.App != nil {
		app = node.App.Application
	}
	return cmp.Or(argoapi.OneLine(app.NotReady(model.Accepts(node))), draw.Ready)
}
