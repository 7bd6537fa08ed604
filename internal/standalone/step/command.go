// Package step carries out the library's templates from their parameters.
// A pod and the executor run the same code: only the Environment differs.
package step

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/duration"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/standalone/step/logic"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/templates"
)

// Environment is what a step gets from where it runs.
type Environment struct {
	Cluster Cluster
	// Plans returns the store of a plan in the workflow's namespace.
	Plans func(name string) Store
	// ArgoCDNamespace is what bare names refer to.
	ArgoCDNamespace string
	Workflow        string
	WorkflowUID     types.UID
	// Again is logic.Step.Again.
	Again bool
	// Since is when the deadline began to run.
	Since  time.Time
	Report func(Progress)
	// MayStart, if set, is asked just before a sync. It returns ErrHalted to prevent it.
	MayStart func(context.Context) error
	// Diagnose, if set, returns a clause that says why an app is not Healthy.
	Diagnose func(ctx context.Context, app string) string
	// Restarts means that the caller runs the step again after ErrNeedsTime. Otherwise the deadline holds for such a wait too.
	Restarts bool
}

// Store is a plan that can also be created.
type Store interface {
	PlanStore
	Create(ctx context.Context, plan *logic.Plan, workflow string, uid types.UID) error
}

// Command is one template, ready to have its Flags parsed.
type Command struct {
	Name, Summary string
	Flags         *pflag.FlagSet

	app, plan, needs, parents, resync, prune     string
	apps, waitOnly, outOfSync, suspended, hardOf string
	changed, order, lowerWaves, ignoreGates      string
	withDependencies, gated                      string
	maxFailures                                  int
	hard                                         bool
	timeout, settle, grace                       time.Duration
}

// New returns the command of one of templates.Steps. Its flags are the template's parameters.
func New(name string) *Command {
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	c := &Command{Name: name, Flags: flags, resync: string(v1alpha1.ResyncAlways)}
	duration.FlagVar(flags, &c.timeout, "timeout", v1alpha1.DefaultTimeout, "deadline")
	if name == templates.Plan || name == templates.SyncAndWait {
		flags.StringVar(&c.ignoreGates, workflow.ParameterIgnoreGates, "false", "true also syncs apps that are behind the gates of an AppGraph")
	}
	switch name {
	case templates.Plan:
		c.Summary = "Refresh apps and fix the revisions that a run releases"
		flags.StringVar(&c.plan, "plan", "", "name of the ConfigMap to write")
		flags.StringVar(&c.apps, "apps", "", "the apps of the run")
		flags.StringVar(&c.waitOnly, "wait-only", "", "apps that are waited for and never synced")
		flags.StringVar(&c.outOfSync, "accept-out-of-sync", "", "apps that may still differ after their sync")
		flags.StringVar(&c.suspended, "accept-suspended", "", "apps whose health may be Suspended")
		flags.StringVar(&c.hardOf, "hard-refresh", "", "apps whose manifests are rendered anew")
		flags.StringVar(&c.lowerWaves, "lower-waves", "", "apps that do not fail the run by being Degraded with nothing to release")
		flags.StringVar(&c.gated, "gated", "", "apps whose gates get their revisions")
		flags.IntVar(&c.maxFailures, "max-failures", 0, "start no more syncs once this many apps have failed")
		flags.StringVar(&c.changed, "changed", "", "the app or repository that an event names")
		flags.StringVar(&c.withDependencies, workflow.ParameterWithDependencies, "false",
			"true counts an app that --changed waits for as changed too, if it needs a sync")
		flags.StringVar(&c.order, "order", "", `lines of "task: the tasks before it", for --changed`)
		return c
	case templates.Soak:
		c.Summary = "Pass once an app has stayed Ready for a time"
		flags.StringVar(&c.app, workflow.ParameterTarget, "", "the Application, as namespace/name")
		duration.FlagVar(flags, &c.settle, "duration", v1alpha1.DefaultSoak, "how long it must stay Ready")
		flags.StringVar(&c.plan, "plan", "", "name of the run's plan; without one the step plans for itself")
		flags.StringVar(&c.outOfSync, "accept-out-of-sync", "", "the target, if it may still differ after its sync")
		flags.StringVar(&c.suspended, "accept-suspended", "", "the target, if its health may be Suspended")
		return c
	}
	flags.StringVar(&c.app, workflow.ParameterApp, "", "the Application, as namespace/name")
	if name == templates.Refresh {
		c.Summary = "Have Argo CD compare an app with its sources"
		flags.BoolVar(&c.hard, "hard", false, "render the manifests anew")
		return c
	}
	c.Summary = "Wait until an app is Ready, without syncing it"
	flags.StringVar(&c.plan, "plan", "", "name of the run's plan; without one the step plans for itself")
	flags.StringVar(&c.parents, "parents", "", "the app's parent, then that one's, and so on")
	duration.FlagVar(flags, &c.settle, "settle", 0, "how long the app must stay Ready")
	duration.FlagVar(flags, &c.grace, "grace", v1alpha1.DefaultGrace, "how long the app may stay Degraded or OutOfSync")
	if name == templates.SyncAndWait {
		c.Summary = "Sync an app and wait until it is Ready"
		flags.StringVar(&c.needs, "depends-on", "", "apps that must be Ready when the sync starts")
		flags.StringVar(&c.resync, "resync", c.resync, "Always or Never: sync again after a dependency was synced")
		flags.StringVar(&c.prune, "prune", "", "true or false; empty follows the app's own policy")
	}
	return c
}

func ids(list, namespace string) []string {
	var qualified []string
	for _, name := range ordering.Words(list) {
		qualified = append(qualified, argoapi.Qualify(name, namespace))
	}
	return qualified
}

// Apps returns all the apps that the command's parameters name.
func (c *Command) Apps(argoCDNamespace string) []string {
	needs := c.needs
	if needs == logic.NeedsInPlan && c.plan != "" {
		needs = ""
	}
	return ids(strings.Join([]string{c.app, needs, c.parents, c.apps, c.waitOnly}, " "), argoCDNamespace)
}

// Check reports parameters that make no sense.
func (c *Command) Check() error {
	var problems []error
	c.Flags.VisitAll(func(flag *pflag.Flag) {
		value := flag.Value.String()
		if flag.Name == "depends-on" && value == logic.NeedsInPlan && c.plan != "" {
			return
		}
		if bad := ordering.CheckParameter(flag.Name, value); bad != nil {
			problems = append(problems, fmt.Errorf("%s: %s. %s", flag.Name, bad.Cause, bad.Remedy))
		}
	})
	switch {
	case problems != nil:
		return problems[0]
	case c.Name == templates.Plan && (c.plan == "" || len(ordering.Words(c.apps+" "+c.waitOnly)) == 0):
		return errors.New("a plan needs --plan and --apps")
	case c.Name != templates.Plan && len(ordering.Words(c.app)) != 1:
		return errors.New("name exactly one app, as namespace/name")
	}
	return nil
}

// Run carries out a command that has passed Check. It returns an error only when ctx is cancelled, ErrHalted or ErrNeedsTime.
func (c *Command) Run(parent context.Context, env Environment) (Outcome, error) {
	deadline := env.Since.Add(c.timeout)
	if c.Name == templates.Soak {
		deadline = deadline.Add(c.settle)
	}
	ctx, cancel := context.WithDeadline(parent, deadline)
	defer cancel()
	run := c.runStep
	switch c.Name {
	case templates.Plan:
		run = c.runPlan
	case templates.Refresh:
		run = c.runRefresh
	}
	outcome, err := run(ctx, env)
	switch {
	case parent.Err() != nil:
		return Outcome{}, parent.Err()
	case errors.Is(err, ErrHalted), errors.Is(err, ErrNeedsTime):
		return Outcome{}, err
	case err != nil:
		return Outcome{Verb: logic.Fail, Message: argoapi.OneLine(err.Error())}, nil
	}
	return outcome, nil
}

func (c *Command) runRefresh(ctx context.Context, env Environment) (Outcome, error) {
	id := ids(c.app, env.ArgoCDNamespace)[0]
	switch refreshed, err := env.Cluster.Refresh(ctx, id, c.hard); {
	case err != nil:
		return Outcome{}, fmt.Errorf("%s: %w", id, err)
	case refreshed.App == nil:
		return Outcome{}, fmt.Errorf("%s does not exist", id)
	case refreshed.App.ErrorCondition() != "":
		return Outcome{}, fmt.Errorf("%s has %s", id, refreshed.App.ErrorCondition())
	default:
		return Outcome{Verb: logic.Done, Message: fmt.Sprintf("%s is %s at %s", id, refreshed.App.Status.Sync.Status, argoapi.Short(refreshed.App.Revisions()))}, nil
	}
}

// Step returns the step of a command that is about one app.
func (c *Command) Step(env Environment) *logic.Step {
	step := &logic.Step{
		App: ids(c.app, env.ArgoCDNamespace)[0], Needs: ids(c.needs, env.ArgoCDNamespace), Lineage: ids(c.parents, env.ArgoCDNamespace),
		WaitOnly: c.Name != templates.SyncAndWait, Resync: c.resync == string(v1alpha1.ResyncAlways),
		Settle: c.settle, Grace: c.grace, Again: env.Again,
	}
	if c.needs == logic.NeedsInPlan {
		step.Needs = []string{logic.NeedsInPlan}
	}
	if prune, err := strconv.ParseBool(c.prune); err == nil {
		step.Prune = &prune
	}
	return step
}

func (c *Command) runStep(ctx context.Context, env Environment) (Outcome, error) {
	step := c.Step(env)
	if env.Restarts = env.Restarts && c.Name != templates.Soak; c.plan != "" {
		return env.run(ctx, step, env.Plans(c.plan))
	}
	survey := c.survey(env, []string{step.App}, append(step.Lineage, step.Needs...))
	plan, err := c.newPlan(ctx, env, survey)
	if err != nil {
		return Outcome{}, fmt.Errorf("planning %s: %w", step.App, err)
	}
	plan.ID = planID(env)
	return env.run(ctx, step, PrivatePlan{Plan: plan})
}
