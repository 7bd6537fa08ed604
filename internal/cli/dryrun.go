package cli

import (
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

// forecast goes by the rules that would run: the controller's for an AppGraph, and else those of a workflow's steps.
func (r *runCommand) forecast(ctx context.Context, appGraph *v1alpha1.AppGraph, order *ordering.Order, chosen graph.Set) ([]preview.Forecast, error) {
	if appGraph == nil {
		order = order.Part(chosen, !r.request.IgnoreDependencies)
	}
	cluster := step.Direct(r.connected)
	plan, apps, err := cluster.Plan(ctx, preview.Survey(order, chosen))
	if err != nil {
		return nil, err
	}
	var projects ordering.Input
	for _, app := range apps {
		if app == nil || projects.Project(app) != nil {
			continue
		}
		if project, err := cluster.Project(ctx, app); err != nil {
			return nil, err
		} else if project != nil {
			projects.Projects = append(projects.Projects, project)
		}
	}
	if appGraph != nil {
		return preview.OfAppGraph(model.Snapshot{
			AppGraph: appGraph, State: record.Open(appGraph.Status), Layout: model.NewLayout(order), Apps: apps, Project: projects.Project, Hold: model.Hold{Status: appGraph.Status.Hold},
		}, plan, chosen, time.Now()), nil
	}
	claims, err := cluster.Claims(ctx, apps)
	if err != nil {
		return nil, err
	}
	run := preview.Workflow{Order: order, Plan: plan, Apps: apps, Project: projects.Project, Claims: claims, IgnoresGates: r.release.ignoreGates}
	return run.Forecasts(time.Now()), nil
}

func (r *runCommand) preview(ctx context.Context, in *loaded, order *ordering.Order, chosen graph.Set) error {
	forecasts, err := r.forecast(ctx, in.appGraph, order, chosen)
	if err != nil {
		return err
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
