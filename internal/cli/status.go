package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/view/draw"
	"github.com/syncdag/syncdag/internal/view/fleet"
	"github.com/syncdag/syncdag/internal/view/review"
	"github.com/syncdag/syncdag/internal/view/standing"
	"github.com/syncdag/syncdag/internal/workflow"
)

func (c *cli) status() *cobra.Command {
	command := &cobra.Command{
		Use: "status [GRAPH]", Short: "Show where each app stands", Args: cobra.MaximumNArgs(1), ValidArgsFunction: c.completeGraphs,
	}
	format := outputFlag(command, "text", "json")
	everywhere := command.Flags().BoolP("all-namespaces", "A", false, "show the AppGraphs of every namespace")
	everyApp := command.Flags().Bool("apps", false, "list every app, also where there are rings")
	byCluster := command.Flags().Bool("by-cluster", false, "show which version of each add-on runs on each cluster of the rings")
	command.MarkFlagsMutuallyExclusive("apps", "by-cluster")
	command.RunE = func(command *cobra.Command, args []string) error {
		namespace := c.namespace()
		if *everywhere {
			namespace = ""
		}
		graphs, err := c.appGraphs(command.Context(), namespace)
		if err == nil && len(args) > 0 {
			var one *v1alpha1.AppGraph
			if one, err = c.appGraph(command.Context(), args[0]); err == nil {
				graphs = []v1alpha1.AppGraph{*one}
			}
		}
		if err != nil {
			return err
		}
		if len(graphs) == 0 {
			c.sayf("No AppGraphs found.")
		}
		type shown struct {
			Namespace string `json:"namespace"`
			Name      string `json:"name"`
			Suspended bool   `json:"suspended"`
			v1alpha1.AppGraphStatus
			Clusters     []fleet.Cluster  `json:"clusters,omitempty"`
			Reviews      []*review.Review `json:"reviews,omitempty"`
			SecondsLeft  float64          `json:"secondsLeft,omitempty"`
			NoController bool             `json:"noController,omitempty"`
		}
		data, texts, absences := []shown{}, []string{}, c.absences(command.Context(), graphs)
		for i := range graphs {
			c.diagnose(command.Context(), graphs[i].Status.Apps)
			reviews, notes := c.reviews(command.Context(), &graphs[i], graphs[i].Status.Apps), ""
			for _, found := range reviews {
				notes += c.describeReview(found) + "  to approve it: " + c.short(found.Command) + "\n"
			}
			left, known := c.timeLeft(command.Context(), &graphs[i])
			var clusters []fleet.Cluster
			writeBody := c.writeOverview
			switch {
			case *everyApp:
				writeBody = c.writeApps
			case *byCluster && graphs[i].Spec.Rings == nil:
				c.sayf("%s has no rings, so its apps are listed; see spec.rings.", graphs[i].Name)
			case *byCluster:
				writeBody, clusters = c.writeClusters, fleet.Clusters(fleet.Rings(&graphs[i]))
			}
			absence, table := absences[workflow.Namespace(graphs[i].Spec)], c.table(&graphs[i], writeBody)
			if absence != "" {
				table, left = "! "+absence+". This is only what it last said:\n"+table, 0
			} else if known {
				notes += describeTimeLeft(left) + "\n"
			}
			graphs[i].Status.Ledger, graphs[i].Status.Pages = nil, nil
			data = append(data, shown{graphs[i].Namespace, graphs[i].Name, graphs[i].Spec.Suspend, graphs[i].Status, clusters, reviews, left.Round(time.Second).Seconds(), absence != ""})
			texts = append(texts, table+notes)
		}
		return printAs(c, format, data, strings.Join(texts, "\n"))
	}
	return command
}

// short leaves out the namespace that the user is working in.
func (c *cli) short(text string) string {
	return draw.Printable(strings.ReplaceAll(text, c.namespace()+"/", ""))
}

func (c *cli) table(appGraph *v1alpha1.AppGraph, writeBody func(io.Writer, *v1alpha1.AppGraph)) string {
	var out strings.Builder
	status := appGraph.Status
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	if ready == nil {
		return appGraph.Name + ": " + standing.NotLookedAt + "\n"
	}
	fmt.Fprintf(&out, "%s: %s released; %s\n", appGraph.Name, status.Released, c.short(ready.Message))
	for _, warning := range standing.Warnings(appGraph) {
		fmt.Fprintln(&out, "!", c.short(warning))
	}
	writeBody(&out, appGraph)
	return out.String()
}

func (c *cli) writeOverview(out io.Writer, appGraph *v1alpha1.AppGraph) {
	if appGraph.Spec.Rings == nil {
		c.writeApps(out, appGraph)
	} else {
		c.writeFleet(out, appGraph)
	}
}

func (c *cli) writeApps(out io.Writer, appGraph *v1alpha1.AppGraph) {
	c.writeRows(out, appRows(appGraph.Status.Apps))
}

func appRows(records []v1alpha1.AppStatus) [][]string {
	rows := [][]string{{"APP", "STATE", "REVISION", "MESSAGE"}}
	for _, record := range records {
		rows = append(rows, []string{record.Name, standing.State(record), standing.Revisions(record), cmp.Or(record.Message, record.Pruning)})
	}
	return rows
}

func (c *cli) writeRows(out io.Writer, rows [][]string) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = c.short(row[i])
		}
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // it writes to memory
}
