package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/cli/await"
	"github.com/syncdag/syncdag/internal/duration"
	ordering "github.com/syncdag/syncdag/internal/order"
)

const lookEvery = 500 * time.Millisecond

// waitOptions are the flags of `syncdag wait`.
type waitOptions struct {
	revision      string
	timeout       time.Duration
	fetch         bool
	untilApproval bool
	format        *choice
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
	command.Flags().BoolVar(&options.untilApproval, "until-approval", false, "also exit 0 once the commit waits only for a person, and say at which gate")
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
	all := &waiting{cli: c, commit: argoapi.Short([]string{commit.Revision})}
	for i := range graphs {
		w := &waiter{cli: c, key: client.ObjectKeyFromObject(&graphs[i]), named: named, said: map[string]string{}}
		w.look.Relation = func(revision string) await.Relation { return commit.Relation(ctx, revision) }
		w.look.IsOn = func(source argoapi.Source) bool { return commit.IsOn(ctx, source) }
		w.look.FindsGates = options.untilApproval
		all.waiters = append(all.waiters, w)
	}
	failure := all.untilReleased(ctx)
	if failure != nil {
		failure = fmt.Errorf("%w: %s", failure, all.rootCause(outer, failure))
	}
	apps := []await.App{}
	for _, w := range all.waiters {
		w.showNotes(outer)
		apps = append(apps, w.apps...)
	}
	text := ""
	if failure == nil && slices.ContainsFunc(apps, isUnreleased) {
		text = c.describeGates(all.commit, apps)
	} else if failure == nil {
		text = describeReleased(all.commit, apps)
	}
	return errors.Join(printAs(c, options.format, apps, text), failure)
}

func countReleased(apps []await.App) string {
	released := 0
	for _, app := range apps {
		if app.Released && !v1alpha1.IsRing(app.Name) {
			released++
		}
	}
	return ordering.Count(released, "app")
}

func describeReleased(commit string, apps []await.App) string {
	text := fmt.Sprintf("✔ %s is released in %s", commit, countReleased(apps))
	wasSynced := func(app await.App) bool { return !app.NotSynced && !v1alpha1.IsRing(app.Name) }
	if !slices.ContainsFunc(apps, wasSynced) {
		text += "; it made no difference, so nothing was synced and no hook ran"
	}
	return text + "\n"
}

// describeGates is for apps that are each released, or wait only for a person.
func (c *cli) describeGates(commit string, apps []await.App) string {
	gates := graph.Set{}
	for _, app := range apps {
		if app.Gate != nil {
			gates[c.short(fmt.Sprintf("  at the gate approve of %s: `%s`", app.Gate.Of, app.Gate.Command))+"\n"] = true
		}
	}
	return fmt.Sprintf("◷ %s is released in %s, and waits only for a person\n", commit, countReleased(apps)) + strings.Join(gates.Sorted(), "")
}

// waiting is one `syncdag wait`.
type waiting struct {
	*cli
	commit string
	// waiters are for all the AppGraphs until Argo CD has found the commit, and then for those that have apps for it.
	waiters []*waiter
	// endedBy is the one whose error has ended the wait, if any.
	endedBy *waiter
	// unseenAt is when Argo CD was last known to lack the commit.
	unseenAt time.Time
}

func (all *waiting) untilReleased(ctx context.Context) error {
	for {
		began := time.Now()
		if err := all.advance(ctx); err != nil {
			return err
		}
		all.narrow()
		if !slices.ContainsFunc(all.waiters, func(w *waiter) bool { return !w.isDone() }) {
			return nil
		}
		// A large cluster is asked less often.
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(max(lookEvery, 4*min(time.Since(began), time.Second))):
		}
	}
}

func hasApps(w *waiter) bool { return len(w.apps) > 0 }

// narrow drops the AppGraphs that have no apps for the commit, although they were refreshed once it was there to be found.
func (all *waiting) narrow() {
	if slices.ContainsFunc(all.waiters, hasApps) {
		all.waiters = slices.DeleteFunc(all.waiters, func(w *waiter) bool { return !w.isConcerned && w.apps != nil && w.askedAt.After(all.unseenAt) })
		return
	}
	if all.unseenAt.IsZero() {
		all.sayf("◷ waiting for Argo CD to see %s", all.commit)
	}
	all.unseenAt = time.Now()
}

// advance takes a look at each AppGraph. One that is deleted counts only if it had yet to release a change, or no other is left.
func (all *waiting) advance(ctx context.Context) error {
	for _, w := range slices.Clone(all.waiters) {
		// One that waits for a person may get their verdict while the others are at work.
		if w.isDone() && !slices.ContainsFunc(w.apps, isUnreleased) {
			continue
		}
		err := w.advance(ctx)
		if errors.Is(err, errGraphDeleted) && all.canDoWithout(w) {
			all.waiters = slices.DeleteFunc(all.waiters, func(other *waiter) bool { return other == w })
			continue
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		w.showProgress(ctx)
		if err != nil {
			all.endedBy = w
			return err
		}
	}
	return nil
}

func (all *waiting) canDoWithout(w *waiter) bool {
	return len(all.waiters) > 1 && !slices.ContainsFunc(w.apps, func(app await.App) bool { return app.Changing })
}

func (all *waiting) rootCause(ctx context.Context, failure error) string {
	unfinished := slices.IndexFunc(all.waiters, func(w *waiter) bool { return hasApps(w) && !w.isDone() })
	switch {
	case errors.Is(failure, errGraphDeleted):
		return all.endedBy.key.Name + " had yet to release the commit"
	case all.endedBy != nil:
		return all.endedBy.rootCause(ctx)
	case unfinished >= 0:
		return all.waiters[unfinished].rootCause(ctx)
	case len(all.waiters) > 1:
		return "Argo CD has not seen the commit for the apps of any AppGraph"
	}
	return all.waiters[0].rootCause(ctx)
}
