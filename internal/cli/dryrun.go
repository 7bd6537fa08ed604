package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/cli/preview"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/standalone/step"
)

func (r *runCommand) preview(ctx context.Context, in *loaded, order *ordering.Order, chosen graph.Set) error {
	cluster := step.Direct(r.connected)
	plan, apps, err := cluster.Plan(ctx, preview.Survey(order, chosen))
	if err != nil {
		return err
	}
	var projects ordering.Input
	for _, app := range apps {
		if app == nil || projects.Project(app) != nil {
			continue
		}
		if project, err := cluster.Project(ctx, app); err != nil {
			return err
		} else if project != nil {
			projects.Projects = append(projects.Projects, project)
		}
	}
	appGraph := cmp.Or(in.appGraph, &v1alpha1.AppGraph{Spec: in.rules.Spec})
	forecasts := preview.Of(model.Snapshot{
		AppGraph: appGraph, State: record.Open(appGraph.Status), Layout: model.NewLayout(order), Apps: apps, Project: projects.Project, Hold: model.Hold{Status: appGraph.Status.Hold},
	}, plan, chosen, time.Now())
	if in.appGraph == nil {
		if err := r.markForbidden(ctx, forecasts, chosen); err != nil {
			return err
		}
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "APP\tACTION\tREVISION\tWHY")
	for _, forecast := range forecasts {
		why := forecast.Why
		if forecast.Hooks != nil {
			why += "; no difference, but these hooks rerun: " + strings.Join(forecast.Hooks, ", ")
		}
		if forecast.Prunes != nil {
			why += "; may prune: " + strings.Join(forecast.Prunes, ", ")
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", r.short(forecast.App), forecast.Action, argoapi.Short(forecast.Revisions), r.short(why))
	}
	_ = table.Flush() // a Builder does not fail
	return printAs(r.cli, r.follower.format, forecasts, text.String())
}

// markForbidden shows the apps for which checkGates would refuse the run.
func (r *runCommand) markForbidden(ctx context.Context, forecasts []preview.Forecast, chosen graph.Set) error {
	claims, err := r.claims(ctx, chosen)
	for i, forecast := range forecasts {
		if forbidden := claims[forecast.App].Forbidden; forbidden != "" {
			forecasts[i] = preview.Forecast{App: forecast.App, Action: "fail", Revisions: forecast.Revisions, Why: "it " + forbidden}
		}
	}
	return err
}
