package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/repo/lint"
)

func (c *cli) suggest() *cobra.Command {
	command := &cobra.Command{
		Use:     "suggest [GRAPH]",
		Short:   "Find dependencies that no one declared, from what live apps hold",
		Example: "  syncdag suggest\n  kubectl -n argocd get applications -o yaml | syncdag suggest -",
	}
	source, format := c.lookingFlags(command), outputFlag(command, "text", "json")
	command.RunE = func(command *cobra.Command, args []string) error {
		source.live = source.live || len(args) == 0
		in, order, err := source.order(command.Context(), args)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(in.Apps, func(app ordering.App) bool { return app.Status.Resources != nil }) {
			return badInput("no app lists its resources, which only live apps do; run `syncdag suggest` against the cluster")
		}
		suggestions := append([]lint.Suggestion{}, lint.Suggest(order)...)
		for _, id := range order.Selected() {
			if cause := order.Nodes[id].App.ErrorCondition(); cause != "" {
				c.sayf("warning: the resources of %s are unknown, as it has %s", id, argoapi.OneLine(cause))
			}
		}
		c.sayf("%s", ordering.Count(len(suggestions), "suggestion"))
		return printAs(c, format, struct {
			Suggestions []lint.Suggestion `json:"suggestions"`
		}{suggestions}, pasteable(order, suggestions))
	}
	return command
}

// pasteable gives each app's whole annotation, with the evidence in comments.
func pasteable(order *ordering.Order, suggestions []lint.Suggestion) string {
	var out strings.Builder
	var added []string
	for i, s := range suggestions {
		fmt.Fprintf(&out, "# %s after %s (%s): %s\n", s.App, s.DependsOn, s.Order, strings.Join(strings.Fields(s.Evidence), " "))
		if s.Order != lint.Reversed {
			added = append(added, s.DependsOn)
		}
		if added == nil || i+1 < len(suggestions) && suggestions[i+1].App == s.App {
			continue
		}
		app := order.Nodes[s.App].App
		names, _ := ordering.ParseDependsOn(app.Annotations[v1alpha1.AnnotationDependsOn], app.Namespace) // the order was built from it
		names, added = append(names, added...), nil
		for i, name := range names {
			names[i] = strings.TrimPrefix(name, app.Namespace+"/")
		}
		fmt.Fprintf(&out, "metadata:\n  name: %q\n  annotations:\n    %s: %q\n---\n", app.Name, v1alpha1.AnnotationDependsOn, strings.Join(names, ", "))
	}
	return strings.TrimSuffix(out.String(), "---\n")
}
