package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/cli/await"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/store/history"
	"github.com/syncdag/syncdag/internal/store/pages"
)

func (c *cli) rollback() *cobra.Command {
	var wish v1alpha1.Rollback
	var to, reason string
	var revisions []string
	var detach bool
	var confirm func(context.Context, string) error
	command := c.graphCommand("rollback", "Return to an earlier release, dependents first; exits 1 if that fails", func(command *cobra.Command, appGraph *v1alpha1.AppGraph, apps []string) error {
		if err := requireRings(appGraph, wish.Rings); err != nil {
			return err
		}
		if slices.ContainsFunc(apps, v1alpha1.IsRing) {
			return badInput("name a ring with --ring")
		}
		// A script has no terminal, and is asked nothing.
		yes, _ := command.Flags().GetBool("yes")
		asks := c.hasTerminal() && !yes
		agree := func(question string) error {
			if !asks {
				return nil
			}
			return confirm(command.Context(), question)
		}
		if command.Flags().Changed("revision") {
			if err := agree(fmt.Sprintf("This syncs %s to %s, runs its hooks, deletes nothing and suspends it. Go on?", c.short(apps[0]), argoapi.Short(revisions))); err != nil {
				return err
			}
			follow := &follower{cli: c, format: &choice{value: "text"}, detach: detach}
			return follow.request(command.Context(), appGraph, v1alpha1.Request{Apps: apps, Revisions: revisions, Reason: reason})
		}
		if command.Flags().Changed("to") {
			release, err := c.findRelease(command.Context(), appGraph, to)
			if err != nil {
				return err
			}
			wish.To = &release
		}
		ask := func(wish v1alpha1.Rollback) (*v1alpha1.Answer, error) {
			return c.ask(command.Context(), appGraph, v1alpha1.Request{Apps: apps, Rollback: &wish, Reason: reason})
		}
		answer, err := c.beginRollback(wish, ask, asks, agree)
		if err != nil || wish.DryRun || detach {
			return err
		}
		return c.followRollback(command.Context(), client.ObjectKeyFromObject(appGraph), answer.ID)
	})
	command.Example = "  syncdag rollback shop --dry-run\n  syncdag rollback shop --app web --to 41 --reason INC-7\n" +
		"  syncdag rollback fleet --ring canary --to 4f2a9c1\n  syncdag rollback shop --app web --revision v1.4.2"
	flags := command.Flags()
	flags.StringSliceVar(&wish.Rings, "ring", nil, "only the apps of these rings")
	flags.StringVar(&to, "to", "", "a release, by its number or its commit (default the one before the last that changed the apps)")
	flags.StringSliceVar(&revisions, "revision", nil, "sync the one --app to any commit, tag or chart version instead, and suspend it; one for each source")
	flags.BoolVar(&wish.DryRun, "dry-run", false, "only show the plan")
	flags.StringVar(&reason, "reason", "", "shown in the status and the history")
	flags.BoolVar(&wish.AllAtOnce, "all-at-once", false, "roll back all the clusters of a ring together, whatever its maxUpdate")
	confirm = c.confirmFlag(command)
	flags.BoolVar(&detach, "detach", false, "do not wait for it")
	command.PreRunE = checkRollbackToRevision
	return command
}

func checkRollbackToRevision(command *cobra.Command, _ []string) error {
	flags := command.Flags()
	apps, _ := flags.GetStringSlice("app")
	revisions, _ := flags.GetStringSlice("revision")
	switch {
	case !flags.Changed("revision"):
		return nil
	case len(revisions) == 0:
		return badInput("--revision needs a commit, a tag or a chart version")
	case len(apps) != 1 || flags.Changed("ring"):
		return badInput("--revision is for exactly one --app; to return several to a commit that they had, use --to %s", revisions[0])
	case flags.Changed("to") || flags.Changed("dry-run") || flags.Changed("all-at-once"):
		return badInput("--revision takes none of --to, --dry-run and --all-at-once")
	}
	return nil
}

// releaseNumber has fewer digits than the seven of a shortened commit.
var releaseNumber = regexp.MustCompile(`^-?\d{1,6}$`)

// findRelease takes a release's number, or a revision that it has. In a checkout that may be any name for a commit.
func (c *cli) findRelease(ctx context.Context, appGraph *v1alpha1.AppGraph, typed string) (int64, error) {
	if releaseNumber.MatchString(typed) {
		release, err := strconv.ParseInt(typed, 10, 64)
		if err != nil || release < 0 || release > appGraph.Status.LastRelease {
			return 0, badInput("%s has no release %s; `syncdag history` lists them", appGraph.Name, typed)
		}
		return release, nil
	}
	runs, err := history.Store{Client: c.connected, AppGraph: appGraph}.All(ctx)
	if err != nil {
		return 0, err
	}
	commit := await.FindCommit(ctx, ".", typed, false)
	release, err := history.FindRelease(runs, record.Open(appGraph.Status).Ledger, func(revisions []string) bool {
		return argoapi.Names(typed, revisions) || slices.Contains(revisions, commit.Revision)
	})
	if err != nil {
		return 0, badInput("--to %s: %w; give a number from `syncdag history %s`", typed, err, appGraph.Name)
	}
	return release, nil
}

// beginRollback shows the plan. With showsFirst it does so before anything changes, and goes back to just that release once a person agrees.
func (c *cli) beginRollback(wish v1alpha1.Rollback, ask func(v1alpha1.Rollback) (*v1alpha1.Answer, error), showsFirst bool, agree func(question string) error) (*v1alpha1.Answer, error) {
	var agreed *v1alpha1.RollbackPlan
	if showsFirst && !wish.DryRun {
		trial := wish
		trial.DryRun = true
		answer, err := c.beginRollback(trial, ask, false, nil)
		if err != nil {
			return nil, err
		}
		if err := agree("Roll back?"); err != nil {
			return nil, err
		}
		agreed, wish.To = answer.Rollback, &answer.Rollback.To
	}
	answer, err := ask(wish)
	if err != nil {
		return nil, err
	}
	if agreed != nil && answer.Refused == "" {
		if reflect.DeepEqual(agreed, answer.Rollback) {
			return answer, nil
		}
		c.sayf("The apps have moved on meanwhile, so the plan is now this:")
	}
	return answer, c.showRollback(answer)
}

func (c *cli) showRollback(answer *v1alpha1.Answer) error {
	plan := cmp.Or(answer.Rollback, &v1alpha1.RollbackPlan{})
	var lines []string
	if plan.Apps > 0 {
		lines = append(lines, fmt.Sprintf("Back to release %d, in this order:", plan.To))
	}
	for _, step := range plan.Steps {
		lines = append(lines, "  "+c.short(step))
	}
	if more := plan.Apps - len(plan.Steps); more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	// The plan of an earlier controller has none of these.
	if plan.Undoes != nil {
		lines = append(lines, "This undoes "+namedReleases(plan.Undoes)+".")
		lines = append(lines, c.listOrNone("Hooks that run", plan.Hooks)...)
		lines = append(lines, c.listOrNone("May be deleted", plan.Deletes)...)
	}
	for _, kept := range plan.Kept {
		lines = append(lines, "Left as it is: "+c.short(kept))
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(c.stdout, line); err != nil {
			return err
		}
	}
	if answer.Refused != "" {
		return errors.New("nothing was rolled back: " + answer.Refused)
	}
	return nil
}

func namedReleases(releases []int64) string {
	var numbers []string
	for _, release := range releases {
		numbers = append(numbers, strconv.FormatInt(release, 10))
	}
	if len(numbers) == 1 {
		return "release " + numbers[0]
	}
	return "releases " + strings.Join(numbers, ", ")
}

func (c *cli) listOrNone(heading string, items []string) []string {
	if len(items) == 0 {
		return []string{heading + ": none"}
	}
	lines := []string{heading + ":"}
	for _, item := range items {
		lines = append(lines, "  "+c.short(item))
	}
	return lines
}

// followRollback tells of each app that a request rolls back, until all have ended. Other rollbacks do not count.
func (c *cli) followRollback(ctx context.Context, key client.ObjectKey, request string) error {
	own, said, failed := graph.Set{}, map[string]string{}, false
	err := wait.PollUntilContextCancel(ctx, lookEvery, true, func(ctx context.Context) (ended bool, err error) {
		appGraph, err := pages.Get(ctx, c.connected, key)
		if err != nil {
			return false, err
		}
		maps.Copy(own, rolledBackFor(appGraph, request))
		ended = true
		for _, id := range own.Sorted() {
			rec := recordIn(appGraph, id)
			isRunning := rec.Rollback == v1alpha1.RollbackRunning
			ended, failed = ended && !isRunning, failed || rec.Rollback == v1alpha1.RollbackFailed
			if isNews := rec.Rollback != "" && said[id] != rec.Message; isNews && (!isRunning || rec.State == v1alpha1.StateWaiting) {
				said[id] = rec.Message
				c.sayf("%s %s", rollbackMarks[rec.Rollback], c.short(rec.Sentence()))
			}
		}
		return ended, nil
	})
	if err == nil && failed {
		return errReported
	}
	return err
}

func rolledBackFor(appGraph *v1alpha1.AppGraph, request string) graph.Set {
	apps := graph.Set{}
	for id, app := range cmp.Or(record.Open(appGraph.Status).Ledger, &record.Ledger{}).Apps {
		if app.Undo != nil && app.Undo.Request == request {
			apps[id] = true
		}
	}
	return apps
}

var rollbackMarks = map[v1alpha1.RollbackPhase]string{v1alpha1.RollbackRunning: "◷", v1alpha1.RollbackSucceeded: "✔", v1alpha1.RollbackFailed: "✖"}
