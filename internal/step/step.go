// Package step carries out the library's templates from their parameters.
// A pod and the controller run the same code: only the Environment differs.
package step

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/templates"
)

// Environment is what a step gets from where it runs.
type Environment struct {
	Cluster argocd.Cluster
	// Plans returns the store of a plan in the workflow's namespace.
	Plans func(name string) Store
	// ArgoCDNamespace is what bare names refer to.
	ArgoCDNamespace string
	Workflow        string
	WorkflowUID     types.UID
	// Again is argocd.Step.Again.
	Again bool
	// Since is when the deadline began to run.
	Since  time.Time
	Report func(argocd.Progress)
}

// Store is a plan that can also be created.
type Store interface {
	argocd.PlanStore
	Create(ctx context.Context, plan *argocd.Plan, workflow string, uid types.UID) error
}

// Command is one template, ready to have its Flags parsed.
type Command struct {
	Name, Summary string
	Flags         *pflag.FlagSet

	app, plan, needs, parents, resync, prune     string
	apps, waitOnly, outOfSync, suspended, hardOf string
	changed, order                               string
	maxFailures                                  int
	hard                                         bool
	timeout, settle, grace                       time.Duration
}

// Names are the templates that are steps.
var Names = []string{templates.Plan, templates.SyncAndWait, templates.Wait, templates.Refresh, templates.Soak}

// New returns the command of one of Names. Its flags are the template's parameters.
func New(name string) *Command {
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	c := &Command{Name: name, Flags: flags, resync: string(v1alpha1.ResyncAlways)}
	flags.DurationVar(&c.timeout, "timeout", v1alpha1.DefaultTimeout, "deadline")
	switch name {
	case templates.Plan:
		c.Summary = "Refresh apps and fix the revisions that a run releases"
		flags.StringVar(&c.plan, "plan", "", "name of the ConfigMap to write")
		flags.StringVar(&c.apps, "apps", "", "the apps of the run")
		flags.StringVar(&c.waitOnly, "wait-only", "", "apps that are waited for and never synced")
		flags.StringVar(&c.outOfSync, "accept-out-of-sync", "", "apps that may still differ after their sync")
		flags.StringVar(&c.suspended, "accept-suspended", "", "apps whose health may be Suspended")
		flags.StringVar(&c.hardOf, "hard-refresh", "", "apps whose manifests are rendered anew")
		flags.IntVar(&c.maxFailures, "max-failures", 0, "start no more syncs once this many apps have failed")
		flags.StringVar(&c.changed, "changed", "", "the app or repository that an event names")
		flags.StringVar(&c.order, "order", "", `lines of "task: the tasks before it", for --changed`)
		return c
	case templates.Soak:
		c.Summary = "Pass once an app has stayed Ready for a time"
		flags.StringVar(&c.app, generator.ParameterTarget, "", "the Application, as namespace/name")
		flags.DurationVar(&c.settle, "duration", 5*time.Minute, "how long it must stay Ready")
		return c
	}
	flags.StringVar(&c.app, generator.ParameterApp, "", "the Application, as namespace/name")
	if name == templates.Refresh {
		c.Summary = "Have Argo CD compare an app with its sources"
		flags.BoolVar(&c.hard, "hard", false, "render the manifests anew")
		return c
	}
	c.Summary = "Wait until an app is Ready, without syncing it"
	flags.StringVar(&c.plan, "plan", "", "name of the run's plan; without one the step plans for itself")
	flags.StringVar(&c.parents, "parents", "", "the app's parent, then that one's, and so on")
	flags.DurationVar(&c.settle, "settle", 0, "how long the app must stay Ready")
	flags.DurationVar(&c.grace, "grace", v1alpha1.DefaultGrace, "how long the app may stay Degraded or OutOfSync")
	if name == templates.SyncAndWait {
		c.Summary = "Sync an app and wait until it is Ready"
		flags.StringVar(&c.needs, "depends-on", "", "apps that must be Ready when the sync starts")
		flags.StringVar(&c.resync, "resync", c.resync, "Always or Never: sync again after a dependency was synced")
		flags.StringVar(&c.prune, "prune", "", "true or false; empty follows the app's own policy")
	}
	return c
}

func fields(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func ids(list, namespace string) []string {
	var qualified []string
	for _, name := range fields(list) {
		qualified = append(qualified, argocd.Qualify(name, namespace))
	}
	return qualified
}

// Check reports parameters that make no sense.
func (c *Command) Check() error {
	needs := c.needs
	if needs == argocd.NeedsInPlan && c.plan != "" {
		needs = ""
	}
	for _, id := range ids(strings.Join([]string{c.app, needs, c.parents, c.apps, c.waitOnly}, " "), "default") {
		if !generator.ValidID(id) {
			return fmt.Errorf("%q is not an app's name; write namespace/name", strings.TrimPrefix(id, "default/"))
		}
	}
	_, badPrune := strconv.ParseBool(c.prune)
	switch {
	case c.Name == templates.Plan && (c.plan == "" || len(fields(c.apps+" "+c.waitOnly)) == 0):
		return errors.New("a plan needs --plan and --apps")
	case c.Name != templates.Plan && len(fields(c.app)) != 1:
		return errors.New("name exactly one app, as namespace/name")
	case c.prune != "" && badPrune != nil:
		return fmt.Errorf("prune is %q; use true, false or nothing", c.prune)
	case c.resync != string(v1alpha1.ResyncAlways) && c.resync != string(v1alpha1.ResyncNever):
		return fmt.Errorf("resync is %q; use Always or Never", c.resync)
	}
	return nil
}

// Run carries out a command that has passed Check. It returns an error only when ctx is cancelled.
func (c *Command) Run(parent context.Context, env Environment) (argocd.Outcome, error) {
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
		return argocd.Outcome{}, parent.Err()
	case err != nil:
		return argocd.Outcome{Verb: argocd.Fail, Message: argocd.OneLine(err.Error())}, nil
	}
	return outcome, nil
}

func (c *Command) runRefresh(ctx context.Context, env Environment) (argocd.Outcome, error) {
	id := ids(c.app, env.ArgoCDNamespace)[0]
	switch refreshed, err := env.Cluster.Refresh(ctx, id, c.hard); {
	case err != nil:
		return argocd.Outcome{}, fmt.Errorf("%s: %w", id, err)
	case refreshed.App == nil:
		return argocd.Outcome{}, fmt.Errorf("%s does not exist", id)
	case refreshed.App.ErrorCondition() != "":
		return argocd.Outcome{}, fmt.Errorf("%s has %s", id, refreshed.App.ErrorCondition())
	default:
		return argocd.Outcome{Verb: argocd.Done, Message: fmt.Sprintf("%s is %s at %s", id, refreshed.App.Status.Sync.Status, argocd.Short(refreshed.App.Revisions()))}, nil
	}
}

func (c *Command) runStep(ctx context.Context, env Environment) (argocd.Outcome, error) {
	step := &argocd.Step{
		App: ids(c.app, env.ArgoCDNamespace)[0], Needs: ids(c.needs, env.ArgoCDNamespace), Lineage: ids(c.parents, env.ArgoCDNamespace),
		WaitOnly: c.Name != templates.SyncAndWait, Resync: c.resync == string(v1alpha1.ResyncAlways),
		Settle: c.settle, Grace: c.grace, Again: env.Again,
	}
	if c.needs == argocd.NeedsInPlan {
		step.Needs = []string{argocd.NeedsInPlan}
	}
	if prune, err := strconv.ParseBool(c.prune); err == nil {
		step.Prune = &prune
	}
	if c.plan != "" {
		return env.Cluster.Run(ctx, step, env.Plans(c.plan), env.Report)
	}
	survey := c.survey(env, []string{step.App}, append(step.Lineage, step.Needs...))
	plan, _, err := env.Cluster.Plan(ctx, survey)
	if err != nil {
		return argocd.Outcome{}, fmt.Errorf("planning %s: %w", step.App, err)
	}
	plan.ID = planID(env)
	return env.Cluster.Run(ctx, step, argocd.PrivatePlan{Plan: plan}, env.Report)
}
