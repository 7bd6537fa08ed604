package step

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/order/packed"
	"github.com/syncdag/syncdag/internal/standalone/step/logic"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/templates"
)

// planID outlives a lost pod, so that its successor adopts the sync.
func planID(env Environment) string { return cmp.Or(string(env.WorkflowUID), rand.Text()) }

func (c *Command) survey(env Environment, sync, wait []string) logic.Survey {
	// One app that is never refreshed must not use up the whole deadline.
	survey := logic.Survey{Apps: map[string]logic.Target{}, Hard: ids(c.hardOf, env.ArgoCDNamespace), Timeout: c.timeout / 3}
	outOfSync, suspended := ids(c.outOfSync, env.ArgoCDNamespace), ids(c.suspended, env.ArgoCDNamespace)
	lowerWaves := graph.SetOf(ids(c.lowerWaves, env.ArgoCDNamespace)...)
	for i, id := range slices.Concat(wait, sync) {
		target := logic.Target{Action: logic.Sync, Accept: argoapi.Accept{OutOfSync: slices.Contains(outOfSync, id), Suspended: slices.Contains(suspended, id)}}
		if target.LowerWave = lowerWaves[id]; i < len(wait) {
			target.Action = logic.Wait
		}
		survey.Apps[id] = target
	}
	return survey
}

// newPlan is for a run that is no AppGraph's.
func (c *Command) newPlan(ctx context.Context, env Environment, survey logic.Survey) (*logic.Plan, error) {
	plan, apps, err := c.surveyApps(ctx, env, survey)
	if err != nil {
		return nil, err
	}
	if syncsNothing := c.Name == templates.Wait || c.Name == templates.Soak; syncsNothing {
		return plan, nil
	}
	plan.IgnoresGates = c.ignoreGates == "true"
	claims, err := env.awaitClaims(ctx, apps)
	for id, claim := range claims {
		target := plan.Apps[id]
		target.Held = claim.Held
		plan.Apps[id] = target
	}
	return plan, err
}

func (c *Command) surveyApps(ctx context.Context, env Environment, survey logic.Survey) (*logic.Plan, map[string]*argoapi.Application, error) {
	if c.changed == "" || c.changed == workflow.ChangedAll {
		return env.plan(ctx, survey)
	}
	return c.planEvent(ctx, env, survey)
}

// awaitClaims outlasts an API server that is away.
func (env Environment) awaitClaims(ctx context.Context, apps map[string]*argoapi.Application) (map[string]Claim, error) {
	for {
		claims, err := env.Cluster.Claims(ctx, apps)
		if err == nil {
			return claims, nil
		}
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(time.Second):
		}
	}
}

// plan outlasts a repo server that is away, for as long as one refresh may take.
func (env Environment) plan(ctx context.Context, survey logic.Survey) (*logic.Plan, map[string]*argoapi.Application, error) {
	for giveUpAt := time.Now().Add(survey.Timeout); ; {
		plan, seen, err := env.Cluster.Plan(ctx, survey)
		if err != nil || time.Now().After(giveUpAt) || !slices.ContainsFunc(slices.Collect(maps.Values(seen)), (*argoapi.Application).RepoServerAway) {
			return plan, seen, err
		}
		env.Report(Progress{Message: "the plan waits for Argo CD's repo server"})
		select {
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		case <-time.After(logic.RepoServerRecheck):
		}
	}
}

func (c *Command) runPlan(ctx context.Context, env Environment) (Outcome, error) {
	// A step that is run again, or a retry of a workflow, finds its plan made.
	if plan, err := env.Plans(c.plan).Load(ctx); err == nil {
		return planned(plan), nil
	}
	survey := c.survey(env, ids(c.apps, env.ArgoCDNamespace), ids(c.waitOnly, env.ArgoCDNamespace))
	plan, err := c.newPlan(ctx, env, survey)
	if err != nil {
		return Outcome{}, fmt.Errorf("planning: %w", err)
	}
	plan.ID, plan.MaxFailures = planID(env)+"/"+argoapi.Hash(c.plan)[:4], c.maxFailures
	for _, id := range ids(c.gated, env.ArgoCDNamespace) {
		if target, isPlanned := plan.Apps[id]; isPlanned {
			target.Gated = true
			plan.Apps[id] = target
		}
	}
	if strings.HasPrefix(c.order, packed.Prefix) {
		_, plan.Needs, _ = strings.Cut(c.order, " ")
	}
	if err := env.Plans(c.plan).Create(ctx, plan, env.Workflow, env.WorkflowUID); err != nil {
		return Outcome{}, fmt.Errorf("storing the plan: %w", err)
	}
	for id, target := range plan.Apps {
		if target.Error != "" {
			env.Report(Progress{Message: id + " " + argoapi.OneLine(target.Error)})
		}
	}
	return planned(plan), nil
}

func planned(plan *logic.Plan) Outcome {
	return Outcome{Verb: logic.Done, Message: fmt.Sprintf("planned %d apps", len(plan.Apps))}
}
