package cli

import (
	"context"
	"slices"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/duration"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/store/history"
	"github.com/syncdag/syncdag/internal/workflow"
)

func (c *cli) history() *cobra.Command {
	command := &cobra.Command{
		Use: "history [GRAPH]", Short: "Show what was released, why, and how long it took", Args: cobra.MaximumNArgs(1), ValidArgsFunction: c.completeGraphs,
		Example: "  syncdag history --since 12h\n  syncdag history --app shop-production -o timeline",
	}
	format := outputFlag(command, "table", "json", "timeline")
	names := command.Flags().StringSlice("app", nil, "only these apps")
	part := addFleetFlags(command)
	sinceText := command.Flags().String("since", "", "only releases from then on: 90m, 7d, or a date such as 2026-12-24")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("app", c.completeApps))
	command.RunE = func(command *cobra.Command, args []string) error {
		since, err := parseSince(*sinceText, time.Now())
		if err != nil {
			return err
		}
		appGraph, err := c.graphOf(command.Context(), args, append(*names, "")[0])
		if err != nil && len(args) > 0 {
			appGraph, err = c.deletedGraph(command.Context(), args[0], err)
		}
		if err != nil {
			return err
		}
		all, err := history.Store{Client: c.connected, AppGraph: appGraph}.All(command.Context())
		if err != nil {
			return err
		}
		// An app that has left the graph still has its past.
		apps, err := c.pick(append(appsOf(appGraph), history.Apps(all)...), *names...)
		if err != nil {
			return err
		}
		if apps, err = part.addTo(apps, appGraph); err != nil {
			return err
		}
		releases, text := history.Only(all, apps, since), ""
		switch {
		case len(releases) == 0:
			c.sayf("No releases found.")
		case format.value == "timeline":
			text = history.Timeline(releases, c.short)
		default:
			text = history.Table(releases, c.short)
		}
		return printAs(c, format, struct {
			Graph    string         `json:"graph"`
			Note     string         `json:"note"`
			Releases []v1alpha1.Run `json:"releases"`
		}{appGraph.Name, history.Claimed, releases}, text)
	}
	return command
}

// deletedGraph stands for an AppGraph of which only the history is left. With none, it returns notFound.
func (c *cli) deletedGraph(ctx context.Context, name string, notFound error) (*v1alpha1.AppGraph, error) {
	appGraph := &v1alpha1.AppGraph{}
	appGraph.Namespace, appGraph.Name = c.namespace(), name
	if c.connected == nil {
		return nil, notFound
	}
	if last, _ := (history.Store{Client: c.connected, AppGraph: appGraph}).LastNumber(ctx); last == 0 {
		return nil, notFound
	}
	return appGraph, nil
}

func parseSince(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if ago, err := duration.Parse(text); err == nil {
		return now.Add(-ago), nil
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
		if moment, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, badInput("--since %s: write a duration such as 90m or 7d, or a date such as 2026-12-24", text)
}

// timeLeft estimates the runs that are under way. Whatever cannot be read only costs the estimate.
func (c *cli) timeLeft(ctx context.Context, appGraph *v1alpha1.AppGraph) (longest time.Duration, known bool) {
	open := slices.DeleteFunc(record.Open(appGraph.Status).Runs(), func(run record.Run) bool { return !run.Ended.IsZero() })
	inNoRun := func(rec v1alpha1.AppStatus) bool { return rec.Run == 0 && rec.WaitsFor != "" }
	if len(open) == 0 || appGraph.Spec.Rings != nil || slices.ContainsFunc(appGraph.Status.Apps, inNoRun) {
		return 0, false
	}
	recent, _ := history.Store{Client: c.connected, AppGraph: appGraph}.Recent(ctx)
	for _, run := range open {
		wf := &wfv1.Workflow{}
		if c.connected.Get(ctx, client.ObjectKey{Namespace: workflow.Namespace(appGraph.Spec), Name: model.RunName(appGraph.Name, run.Number)}, wf) != nil {
			return 0, false
		}
		tasks, err := workflow.Tasks(wf)
		left, known := history.TimeLeft(tasks, history.Usual(recent), time.Now())
		if err != nil || !known || len(tasks) == 0 {
			return 0, false
		}
		longest = max(longest, left)
	}
	return longest, true
}

func describeTimeLeft(left time.Duration) string {
	return "about " + max(left.Round(time.Second), time.Second).String() + " left, going by earlier releases, and apart from waits for a person"
}
