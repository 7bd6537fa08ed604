package step

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/packed"
	"github.com/syncdag/syncdag/internal/standalone/step/logic"
)

// event is what has changed, among the apps of a workflow.
type event struct {
	// targets are those of a run that releases everything.
	targets  map[string]logic.Target
	order    *graph.Graph[struct{}]
	children map[string][]string
	parents  map[string]string
	// changed are the apps that it names, and then those that are found to have changed too.
	changed          []string
	withDependencies bool
}

// planEvent keeps a plan to what an event concerns.
func (c *Command) planEvent(ctx context.Context, env Environment, survey logic.Survey) (*logic.Plan, map[string]*argoapi.Application, error) {
	e, err := c.readEvent(ctx, env, survey.Apps)
	if err != nil {
		return nil, nil, err
	}
	for {
		survey.Apps = e.narrowed()
		plan, apps, err := env.plan(ctx, survey)
		if err != nil {
			return nil, nil, err
		}
		more := e.changedDependencies(plan, apps)
		if more == nil {
			return plan, apps, nil
		}
		e.changed = append(e.changed, more...)
	}
}

func (c *Command) readEvent(ctx context.Context, env Environment, targets map[string]logic.Target) (*event, error) {
	order, err := parseOrder(c.order)
	if err != nil {
		return nil, err
	}
	e := &event{targets: targets, order: order, children: map[string][]string{}, parents: map[string]string{}, withDependencies: c.withDependencies == "true"}
	for id := range targets {
		app, err := env.Cluster.App(ctx, id)
		if err != nil {
			return nil, err
		}
		if isNamedBy(c.changed, id, app) {
			e.changed = append(e.changed, id)
		}
		if app != nil {
			e.children[id] = app.Children()
		}
		for _, child := range e.children[id] {
			e.parents[child] = id
		}
	}
	if e.changed == nil {
		return nil, fmt.Errorf("%q is neither an app of this workflow nor the repository of one", c.changed)
	}
	return e, nil
}

// isNamedBy takes a nil app for one that does not exist.
func isNamedBy(changed, id string, app *argoapi.Application) bool {
	if _, name := argoapi.SplitID(id); id == changed || name == changed {
		return true
	}
	return app != nil && slices.ContainsFunc(app.Sources(), func(source argoapi.Source) bool {
		return argoapi.Repository(source.RepoURL) == argoapi.Repository(changed)
	})
}

// narrowed syncs what has changed and what comes after it, waits for what those wait for, and leaves the rest alone.
func (e *event) narrowed() map[string]logic.Target {
	concerned := e.concerned()
	awaited := e.awaited(concerned)
	targets := maps.Clone(e.targets)
	for id, target := range targets {
		switch {
		case concerned[id]:
		case awaited[id]:
			target.Action = logic.Wait
		default:
			target.Action = logic.Skip
		}
		targets[id] = target
	}
	return targets
}

func (e *event) concerned() graph.Set {
	concerned := graph.Set{}
	for queue := slices.Clone(e.changed); len(queue) > 0; queue = queue[1:] {
		if id := queue[0]; !concerned[id] {
			concerned[id] = true
			queue = append(queue, e.children[id]...)
		}
	}
	maps.Copy(concerned, e.order.Descendants(concerned.Sorted()...))
	return concerned
}

func (e *event) awaited(concerned graph.Set) graph.Set {
	awaited := e.order.Ancestors(concerned.Sorted()...)
	children := concerned.Sorted()
	if e.withDependencies {
		// A dependency's change may be to its spec, which shows only in its parent.
		children = append(children, awaited.Sorted()...)
	}
	for _, id := range children {
		for parent := e.parents[id]; parent != "" && !awaited[parent]; parent = e.parents[parent] {
			awaited[parent] = true
		}
	}
	return awaited
}

// changedDependencies are the workflow's own apps for which the plan would wait in vain:
// each needs a sync, and the run of its own event cannot start while this one holds the mutex.
func (e *event) changedDependencies(plan *logic.Plan, apps map[string]*argoapi.Application) (changed []string) {
	if !e.withDependencies {
		return nil
	}
	for id, target := range plan.Apps {
		app := apps[id]
		isOnlyAwaited := target.Action == logic.Wait && e.targets[id].Action == logic.Sync
		if !isOnlyAwaited || app == nil || target.Error != "" {
			continue
		}
		// Another app's event repeats no failed sync. The wait for that app fails by itself.
		hasFailedAtIt := app.LastSyncFailed() && app.Targets(target.Revisions)
		if !hasFailedAtIt && logic.SyncReason(app, target, false, "") != "" {
			changed = append(changed, id)
		}
	}
	return changed
}

// parseOrder reads lines of "task: the tasks before it", or the same packed.
func parseOrder(text string) (*graph.Graph[struct{}], error) {
	order := graph.New[struct{}]()
	connect := func(to string, before []string) {
		for _, from := range before {
			order.Connect(from, to, struct{}{})
		}
	}
	if !strings.HasPrefix(text, packed.Prefix) {
		for line := range strings.Lines(text) {
			to, before, _ := strings.Cut(line, ":")
			connect(strings.TrimSpace(to), ordering.Words(before))
		}
		return order, nil
	}
	lists, err := packed.Unpack(ordering.Words(text)[0])
	for _, name := range lists.Names {
		connect(name, lists.Of(name))
	}
	return order, err
}
