package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/await"
	"github.com/syncdag/syncdag/internal/duration"
	"github.com/syncdag/syncdag/internal/kube"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/pages"
	"github.com/syncdag/syncdag/internal/step"
	"github.com/syncdag/syncdag/internal/step/logic"
)

const (
	lookEvery = 500 * time.Millisecond
	// askAgainAfter is how often Argo CD is made to look while it has not found the commit.
	askAgainAfter = 10 * time.Second
	// stuckFor outlasts a failure that the commit is about to replace.
	stuckFor = 10 * time.Second
)

// waiter is one `syncdag wait`.
type waiter struct {
	*cli
	key    client.ObjectKey
	named  []string
	commit *await.Commit
	// look and apps are the last that could be read.
	look await.Look
	apps []await.App
	// said holds the last line about each app.
	said       map[string]string
	askedAt    time.Time
	stuckSince time.Time
}

// waitOptions are the flags of `syncdag wait`.
type waitOptions struct {
	revision string
	timeout  time.Duration
	fetch    bool
	format   *choice
}

func (c *cli) wait() *cobra.Command {
	var options waitOptions
	var part *fleetFlags
	command := c.graphCommand("wait", "Wait until a commit is released; exits 1 if it fails", func(command *cobra.Command, appGraph *v1alpha1.AppGraph, apps []string) error {
		apps, err := part.addTo(apps, appGraph)
		if err != nil {
			return err
		}
		return c.waitFor(command.Context(), options, []v1alpha1.AppGraph{*appGraph}, apps)
	})
	part = addFleetFlags(command)
	inOneGraph := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 0 && !command.Flags().Changed("app") && part.namesNothing() {
			if graphs, _ := c.appGraphs(command.Context(), c.namespace()); len(graphs) > 1 { // otherwise the error comes again
				return c.waitFor(command.Context(), options, graphs, nil)
			}
		}
		return inOneGraph(command, args)
	}
	command.Example = "  syncdag wait --revision \"$GITHUB_SHA\" --app shop-staging --fetch"
	options.format = outputFlag(command, "text", "json")
	command.Flags().StringVar(&options.revision, "revision", "", "the commit; in a checkout, any name for it")
	duration.FlagVar(command.Flags(), &options.timeout, "timeout", 30*time.Minute, "how long to wait")
	command.Flags().BoolVar(&options.fetch, "fetch", false, "fetch later commits from origin, to tell whether they contain this one")
	cobra.CheckErr(command.MarkFlagRequired("revision"))
	return command
}

// waitFor waits in each of the AppGraphs whose apps follow the commit.
func (c *cli) waitFor(outer context.Context, options waitOptions, graphs []v1alpha1.AppGraph, named []string) error {
	if options.revision == "" || options.timeout <= 0 {
		return badInput("--revision needs a commit, and --timeout a time above zero")
	}
	ctx, cancel := context.WithTimeoutCause(outer, options.timeout, fmt.Errorf("not released within %s", options.timeout))
	defer cancel()
	commit := await.FindCommit(ctx, ".", options.revision, options.fetch)
	var waiters []*waiter
	for i := range graphs {
		w := &waiter{cli: c, key: client.ObjectKeyFromObject(&graphs[i]), named: named, commit: commit, said: map[string]string{}}
		w.look.Released, w.look.Relation = graph.Set{}, commit.Relation
		waiters = append(waiters, w)
	}
	waiters, failure := concerned(ctx, waiters)
	apps := []await.App{}
	for _, w := range waiters {
		if err := w.untilReleased(ctx); err != nil {
			failure = errors.Join(failure, fmt.Errorf("%w: %s", err, w.rootCause(outer)))
		}
		apps = append(apps, w.apps...)
	}
	text := ""
	if failure == nil {
		text = fmt.Sprintf("✔ %s is released in %s\n", argoapi.Short([]string{commit.Revision}), ordering.Count(len(apps), "app"))
	}
	return errors.Join(printAs(c, options.format, apps, text), failure)
}

// concerned keeps the waiters whose apps Argo CD has found the commit for, once there is one. A lone waiter is kept as it is.
func concerned(ctx context.Context, waiters []*waiter) (found []*waiter, err error) {
	if len(waiters) == 1 {
		return waiters, nil
	}
	err = wait.PollUntilContextCancel(ctx, askAgainAfter, true, func(ctx context.Context) (bool, error) {
		for _, w := range waiters {
			if err := errors.Join(w.makeArgoCDLookAtAll(ctx), w.read(ctx)); err != nil {
				return false, err
			}
			if len(await.Standings(w.look, nil)) > 0 {
				found = append(found, w)
			}
		}
		return found != nil, nil
	})
	if ctx.Err() != nil {
		return nil, fmt.Errorf("%w: Argo CD has not seen the commit for the apps of any AppGraph", context.Cause(ctx))
	}
	return found, err
}

// makeArgoCDLookAtAll comes first: the commit may be on several branches, and Argo CD may have found it on only one so far.
func (w *waiter) makeArgoCDLookAtAll(ctx context.Context) error {
	if err := w.read(ctx); err != nil {
		return err
	}
	var all []*argoapi.Application
	for _, id := range w.look.Order.Selected() {
		all = append(all, w.look.Order.Nodes[id].App.Application)
	}
	return w.makeArgoCDLook(ctx, all)
}

func (w *waiter) untilReleased(ctx context.Context) error {
	if w.askedAt.IsZero() {
		if err := w.makeArgoCDLookAtAll(ctx); err != nil {
			return err
		}
	}
	for {
		began := time.Now()
		err := w.read(ctx)
		if err == nil {
			w.apps = await.Standings(w.look, w.named)
			w.showProgress(ctx)
		}
		if err == nil && time.Since(w.askedAt) > askAgainAfter {
			w.noteAbsence(ctx)
			err = w.makeArgoCDLook(ctx, w.look.Lagging(w.named))
		}
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || apierrors.IsUnauthorized(err):
			return err
		case err != nil:
			w.tell("", "! "+err.Error())
		case len(w.apps) > 0 && !slices.ContainsFunc(w.apps, isUnreleased):
			return nil
		case !slices.ContainsFunc(w.apps, isStuck) || w.said[aboutAbsence] != "":
			w.stuckSince = time.Time{}
		case w.stuckSince.IsZero():
			w.stuckSince = time.Now()
		case time.Since(w.stuckSince) > stuckFor:
			return errors.New("the release failed")
		}
		// A large cluster is asked less often.
		select {
		case <-ctx.Done():
		case <-time.After(max(lookEvery, 4*min(time.Since(began), time.Second))):
		}
	}
}

// aboutAbsence is the subject of the line that says that no controller is running.
const aboutAbsence = "the controller"

func (w *waiter) noteAbsence(ctx context.Context) {
	if absence := w.absence(ctx, w.look.AppGraph); absence != "" {
		w.tell(aboutAbsence, "! "+absence)
	} else {
		delete(w.said, aboutAbsence)
	}
}

func isUnreleased(app await.App) bool { return !app.Released }
func isStuck(app await.App) bool      { return app.Stuck }

func (w *waiter) read(ctx context.Context) error {
	appGraph, err := pages.Get(ctx, w.connected, w.key)
	if err != nil {
		return err
	}
	rules := ordering.StoredRules(appGraph)
	in, err := kube.ReadInput(ctx, w.connected, rules.Spec.Namespaces)
	if err != nil {
		return err
	}
	order, _ := ordering.NewOrder(in, rules) // the status tells of its faults
	w.look.AppGraph, w.look.Order = appGraph, order
	for _, revisions := range w.look.Revisions {
		w.commit.Learn(ctx, revisions)
	}
	return nil
}

// makeArgoCDLook goes on without an app that cannot be refreshed: a webhook or Argo CD's polling may still find the commit.
func (w *waiter) makeArgoCDLook(ctx context.Context, apps []*argoapi.Application) error {
	survey := logic.Survey{Apps: map[string]logic.Target{}, Timeout: 90 * time.Second}
	for _, app := range apps {
		survey.Apps[app.ID()] = logic.Target{Action: logic.Wait}
	}
	plan, _, err := step.Direct(w.connected).Plan(ctx, survey)
	if w.askedAt = time.Now(); err != nil {
		return err
	}
	for _, app := range apps {
		if trouble := plan.Apps[app.ID()].Error; trouble != "" {
			w.tell("refresh "+app.ID(), "! "+app.ID()+" "+trouble)
		}
	}
	return nil
}

func (w *waiter) tell(subject, line string) {
	if w.said[subject] != line {
		w.said[subject] = line
		w.sayf("%s", w.short(line))
	}
}

func (w *waiter) showProgress(ctx context.Context) {
	released := len(w.look.Released)
	if len(w.apps) == 0 {
		w.tell("", "◷ waiting for Argo CD to see "+argoapi.Short([]string{w.commit.Revision}))
	}
	for _, app := range w.apps {
		if app.Released {
			w.look.Released[app.Name] = true
			w.tell(app.Name, fmt.Sprintf("✔ %s is released at %s", app.Name, argoapi.Short(app.Revisions)))
		} else if app.WaitsFor == "" || w.named != nil {
			w.tell(app.Name, "◷ "+app.Message)
		}
	}
	run := fmt.Sprint(w.look.AppGraph.Status.LastRun)
	if movedOn := len(w.look.Released) > released || w.said["estimated"] != run; movedOn && slices.ContainsFunc(w.apps, isUnreleased) {
		if left, known := w.timeLeft(ctx, w.look.AppGraph); known {
			w.said["estimated"] = run
			w.sayf("  %s", describeTimeLeft(left))
		}
	}
}

// rootCause tells of an app that has failed, or else of the first that is not released.
func (w *waiter) rootCause(ctx context.Context) string {
	if w.look.Order == nil {
		return "the AppGraph could not be read"
	}
	if absence := w.absence(ctx, w.look.AppGraph); absence != "" {
		return absence
	}
	first := slices.IndexFunc(w.apps, isStuck)
	if first < 0 {
		first = slices.IndexFunc(w.apps, isUnreleased)
	}
	switch selected := w.look.Order.Selected(); {
	case len(selected) == 0:
		return "the AppGraph selects no app"
	case first < 0:
		message, remedy := w.look.Unseen(w.look.Order.Nodes[selected[0]].App.Application)
		return w.short(message) + "\n" + remedy
	case w.apps[first].Stuck:
		why := w.explain(ctx, w.look.AppGraph, w.apps[first].Name)
		return w.short(why.Sentence) + "\n" + w.short(why.Remedy)
	}
	return w.short(w.apps[first].Message) + "\n" + w.short(w.apps[first].Remedy)
}
