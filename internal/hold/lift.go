package hold

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// Held returns the automated apps that an AppGraph keeps from auto-sync, by a window or by the admission policy.
func Held(in ordering.Input, appGraph *v1alpha1.AppGraph) (held []*argoapi.Application) {
	for _, app := range in.Apps {
		byPolicy := appGraph.Spec.Hold != nil && appGraph.Status.Hold.Covers(app.ID())
		if app.AutoSyncs() && (byPolicy || hasWindowOf(ownerOf(appGraph), in.Project(app.Application), app.Application)) {
			held = append(held, app.Application)
		}
	}
	return held
}

func hasWindowOf(owner string, project *argoapi.AppProject, app *argoapi.Application) bool {
	for _, window := range project.Windows {
		if window.HoldOwner() == owner && window.Matches(app) {
			return true
		}
	}
	return false
}

// KeptOut says, for each app, what auto-sync would deploy past a gate or a rollback if the AppGraph's hold were lifted.
func KeptOut(in ordering.Input, appGraph *v1alpha1.AppGraph) (deployments []string) {
	status := &appGraph.Status
	for _, app := range Held(in, appGraph) {
		record := status.Record(app.ID())
		neverItsOwn := record == nil && len(status.Apps) > 0 && !status.Hold.Covers(app.ID())
		if !neverItsOwn && keepsOut(record, app) {
			deployments = append(deployments, describeKeptOut(record, app))
		}
	}
	return deployments
}

// Heir returns another AppGraph that is to hold a gated app of this one's, and has yet to begin. That is how a renamed one arrives.
func Heir(in ordering.Input, appGraph *v1alpha1.AppGraph, all []v1alpha1.AppGraph) *v1alpha1.AppGraph {
	for i := range all {
		other := &all[i]
		if isToBegin := other.Spec.Hold != nil && other.Status.Hold == nil && other.DeletionTimestamp == nil; !isToBegin {
			continue
		}
		order, _ := ordering.NewOrder(in, ordering.StoredRules(other))
		inherits := func(app *argoapi.Application) bool {
			return appGraph.Status.Record(app.ID()).MayKeepOut() && order.Selects(app.ID())
		}
		if order != nil && slices.ContainsFunc(Held(in, appGraph), inherits) {
			return other
		}
	}
	return nil
}

func describeKeptOut(record *v1alpha1.AppStatus, app *argoapi.Application) string {
	deployment := app.ID()
	if revisions := app.Revisions(); revisions != nil {
		deployment += " at " + argoapi.Short(revisions)
	}
	if record != nil && record.Message != "" {
		deployment += " (" + record.Message + ")"
	}
	return deployment
}

// Lift removes the marks and the windows whose owner matches, and returns the automated apps that the windows covered, to be refreshed.
// It leaves a window that would come back at once, and then strand the auto-syncs that had begun.
func Lift(ctx context.Context, c client.Client, in ordering.Input, matches func(owner string) bool) ([]string, error) {
	if err := unmark(ctx, c, in, matches); err != nil {
		return nil, err
	}
	committed := FindCommitted(in, matches)
	return lift(ctx, c, in, func(project, owner string) bool {
		return matches(owner) && !slices.ContainsFunc(committed, func(held Committed) bool {
			return held.Project == project && held.Owner == owner && held.ComesBack()
		})
	})
}

func lift(ctx context.Context, c client.Client, in ordering.Input, matches func(project, owner string) bool) ([]string, error) {
	freed := graph.Set{}
	for _, project := range in.Projects {
		for _, window := range project.Spec.SyncWindows {
			if window.HoldOwner() == "" || !matches(project.ID(), window.HoldOwner()) {
				continue
			}
			if err := rewrite(ctx, c, project.ID(), window.HoldOwner(), nil); err != nil {
				return nil, fmt.Errorf("lifting the hold of project %s: %w", project.ID(), err)
			}
			for _, app := range in.Apps {
				if windowsApply(in, project.ID(), app.Application) && app.AutoSyncs() && window.Matches(app.Application) {
					freed[app.ID()] = true
				}
			}
		}
	}
	return freed.Sorted(), nil
}

// Windowless returns the automated apps that the admission policy alone holds for an AppGraph.
func Windowless(in ordering.Input, appGraph *v1alpha1.AppGraph) (ids []string) {
	for _, app := range Held(in, appGraph) {
		if !in.Project(app).Holds(app) {
			ids = append(ids, app.ID())
		}
	}
	return ids
}

// Refresh is needed because auto-sync resumes only at an app's next refresh.
func Refresh(ctx context.Context, c client.Client, freed []string) error {
	refresh := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"normal"}}}`, v1alpha1.AnnotationRefresh))
	for _, id := range freed {
		if err := forgetFailedProbe(ctx, c, id); err != nil {
			return fmt.Errorf("clearing the failed dry run of %s: %w", id, err)
		}
		if err := client.IgnoreNotFound(c.Patch(ctx, named(id), refresh)); err != nil {
			return fmt.Errorf("refreshing %s: %w", id, err)
		}
	}
	return nil
}

// forgetFailedProbe is needed because auto-sync would take that for its own attempt, and heal nothing more at that commit.
func forgetFailedProbe(ctx context.Context, c client.Client, id string) error {
	app := named(id)
	if err := c.Get(ctx, client.ObjectKeyFromObject(app), app); err != nil {
		return client.IgnoreNotFound(err)
	}
	if probe := app.LastProbe(); probe == nil || !probe.Failed() {
		return nil
	}
	return client.IgnoreNotFound(c.Patch(ctx, app, app.ForgetOperationPatch()))
}

// Disabled returns those of an AppGraph's apps that have automated.enabled: false, which nothing syncs without syncdag.
func Disabled(in ordering.Input, appGraph *v1alpha1.AppGraph) []string {
	var disabled []string
	for _, app := range in.Apps {
		if app.Automated().Enabled != nil && !app.AutoSyncs() && appGraph.Status.Record(app.ID()) != nil {
			disabled = append(disabled, app.ID())
		}
	}
	return disabled
}
