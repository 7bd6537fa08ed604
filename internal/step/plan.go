package step

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/packed"
)

// planID outlives a lost pod, so that its successor adopts the sync.
func planID(env Environment) string { return cmp.Or(string(env.WorkflowUID), rand.Text()) }

func (c *Command) survey(env Environment, sync, wait []string) argocd.Survey {
	// One app that is never refreshed must not use up the whole deadline.
	survey := argocd.Survey{Apps: map[string]argocd.Target{}, Hard: ids(c.hardOf, env.ArgoCDNamespace), Timeout: c.timeout / 3}
	outOfSync, suspended := ids(c.outOfSync, env.ArgoCDNamespace), ids(c.suspended, env.ArgoCDNamespace)
	for i, id := range slices.Concat(wait, sync) {
		target := argocd.Target{Action: argocd.Sync, Accept: argocd.Accept{OutOfSync: slices.Contains(outOfSync, id), Suspended: slices.Contains(suspended, id)}}
		if i < len(wait) {
			target.Action = argocd.Wait
		}
		survey.Apps[id] = target
	}
	return survey
}

func (c *Command) runPlan(ctx context.Context, env Environment) (argocd.Outcome, error) {
	survey := c.survey(env, ids(c.apps, env.ArgoCDNamespace), ids(c.waitOnly, env.ArgoCDNamespace))
	if c.changed != "" && c.changed != generator.ChangedAll {
		if err := c.narrow(ctx, env, survey.Apps); err != nil {
			return argocd.Outcome{}, err
		}
	}
	plan, _, err := env.Cluster.Plan(ctx, survey)
	if err != nil {
		return argocd.Outcome{}, fmt.Errorf("planning: %w", err)
	}
	plan.ID, plan.MaxFailures = planID(env)+"/"+argocd.Hash(c.plan)[:4], c.maxFailures
	if strings.HasPrefix(c.order, packed.Prefix) {
		_, plan.Needs, _ = strings.Cut(c.order, " ")
	}
	if err := env.Plans(c.plan).Create(ctx, plan, env.Workflow, env.WorkflowUID); err != nil {
		return argocd.Outcome{}, fmt.Errorf("storing the plan: %w", err)
	}
	for id, target := range plan.Apps {
		if target.Error != "" {
			env.Report(argocd.Progress{Message: id + " " + argocd.OneLine(target.Error)})
		}
	}
	return argocd.Outcome{Verb: argocd.Done, Message: fmt.Sprintf("planned %d apps", len(plan.Apps))}, nil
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
			connect(strings.TrimSpace(to), fields(before))
		}
		return order, nil
	}
	lists, err := packed.Unpack(fields(text)[0])
	for _, name := range lists.Names {
		connect(name, lists.Of(name))
	}
	return order, err
}

// narrow keeps to what an event names: that and what comes after it is synced,
// what those wait for is waited for, and the rest is left alone.
func (c *Command) narrow(ctx context.Context, env Environment, targets map[string]argocd.Target) error {
	order, err := parseOrder(c.order)
	if err != nil {
		return err
	}
	children, parents := map[string][]string{}, map[string]string{}
	var named []string
	for id := range targets {
		app, err := env.Cluster.App(ctx, id)
		if err != nil {
			return err
		}
		_, name := argocd.SplitID(id)
		if id == c.changed || name == c.changed || app != nil && slices.ContainsFunc(app.Sources(), func(source argocd.Source) bool {
			return argocd.Repository(source.RepoURL) == argocd.Repository(c.changed)
		}) {
			named = append(named, id)
		}
		if app != nil {
			children[id] = app.Children()
			for _, child := range children[id] {
				parents[child] = id
			}
		}
	}
	if named == nil {
		return fmt.Errorf("%q is neither an app of this workflow nor the repository of one", c.changed)
	}
	concerned := graph.Set{}
	for ; len(named) > 0; named = named[1:] {
		if !concerned[named[0]] {
			concerned[named[0]] = true
			named = append(named, children[named[0]]...)
		}
	}
	for id := range order.Descendants(concerned.Sorted()...) {
		concerned[id] = true
	}
	awaited := order.Ancestors(concerned.Sorted()...)
	for id := range concerned {
		for parent := parents[id]; parent != "" && !awaited[parent]; parent = parents[parent] {
			awaited[parent] = true
		}
	}
	for id, target := range targets {
		if !concerned[id] {
			if target.Action = argocd.Skip; awaited[id] {
				target.Action = argocd.Wait
			}
			targets[id] = target
		}
	}
	return nil
}
