// Package hold takes automated apps from Argo CD's auto-sync and gives them back.
package hold

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/internal/jsonpatch"
)

// Hold is the window that one project needs.
type Hold struct {
	// Project is namespace/name.
	Project string        `json:"project"`
	Window  argocd.Window `json:"window"`
	// Apps are the automated apps that it covers now.
	Apps []string `json:"apps"`
}

// Names of the faults that Plan reports.
const (
	FaultRollingSync = "hold-on-rolling-sync"
	FaultAllowWindow = "hold-defeats-allow-window"
	FaultInFlight    = "auto-sync-in-flight"
	FaultUnchecked   = "windows-unchecked"
	FaultNamesake    = "hold-covers-other-app"
)

// Plan works out the holds of a graph. owner is the AppGraph's namespace/name.
func Plan(in generator.Input, order *generator.Order, rules generator.Rules, owner string) ([]Hold, generator.Faults) {
	var faults generator.Faults
	byProject := map[string][]*generator.App{}
	wanted := func(id string) bool {
		return order.Nodes[id] != nil && order.Nodes[id].Selected() && !rules.Names(rules.Spec.HoldExcept, id)
	}
	for _, id := range order.Selected() {
		switch node := order.Nodes[id]; {
		case !wanted(id):
		case node.Rolled:
			faults = append(faults, generator.Fault{Name: FaultRollingSync, Place: node.App.Place, Apps: []string{id},
				Cause:  fmt.Sprintf("%s is synced by the RollingSync of %s, whose syncs a hold would leave stuck", id, node.App.Set()),
				Remedy: "Remove spec.strategy from the set, after declaring its order with waves or depends-on."})
		case node.App.AutoSyncs():
			byProject[node.App.ProjectID()] = append(byProject[node.App.ProjectID()], node.App)
		}
	}
	// Only a graph of whole projects is sure to select the apps that are created later.
	spec := rules.Spec
	whole := spec.Projects != nil && spec.Parents == nil && spec.Sets == nil && spec.Exclude == nil && spec.HoldExcept == nil &&
		(spec.Selector == nil || len(spec.Selector.MatchLabels)+len(spec.Selector.MatchExpressions) == 0)
	var holds []Hold
	for _, project := range slices.Sorted(maps.Keys(byProject)) {
		hold := Hold{Project: project}
		var names []string
		for _, app := range byProject[project] {
			hold.Apps, names = append(hold.Apps, app.ID()), append(names, app.Name)
		}
		if whole {
			names = []string{"*"}
		}
		hold.Window = argocd.HoldWindow(owner, names)
		for _, other := range in.Apps {
			if windowsApply(in, project, other.Application) && !wanted(other.ID()) && other.AutoSyncs() && hold.Window.Matches(other.Application) {
				faults = append(faults, generator.Fault{Name: FaultNamesake, Place: other.Place, Apps: []string{other.ID()},
					Cause:  fmt.Sprintf("the hold would freeze %s, which is outside the graph: windows match bare names", other.ID()),
					Remedy: "Select that app too, rename it, or move it to another project."})
			}
		}
		holds, faults = append(holds, hold), append(faults, objections(in, byProject[project])...)
	}
	return holds, faults
}

// windowsApply reports whether a project is the app's own or one of its global projects.
func windowsApply(in generator.Input, project string, app *argocd.Application) bool {
	own := in.Project(app)
	return app.ProjectID() == project || own != nil && slices.ContainsFunc(own.Global, func(global argocd.AppProject) bool { return global.ID() == project })
}

// objections finds what speaks against holding the apps of one project.
func objections(in generator.Input, apps []*generator.App) generator.Faults {
	var faults generator.Faults
	project, frozen := in.Project(apps[0].Application), map[string][]string{}
	for _, app := range apps {
		if last := app.LastOperation(); last.InFlight() && last.Operation.InitiatedBy.Automated {
			faults = append(faults, generator.Fault{Name: FaultInFlight, Apps: []string{app.ID()},
				Cause:  app.ID() + " is being auto-synced, and would be stuck under the hold",
				Remedy: "Wait for it, or run `argocd app terminate-op " + app.Name + "`."})
		}
		for owner, window := range project.Windows {
			if window.Kind == "allow" && window.Matches(app.Application) {
				frozen[owner.Name] = append(frozen[owner.Name], app.ID())
				break
			}
		}
	}
	for _, owner := range slices.Sorted(maps.Keys(frozen)) {
		faults = append(faults, generator.Fault{Name: FaultAllowWindow, Apps: frozen[owner],
			Cause:  fmt.Sprintf("project %s has an allow window; under a hold, people can sync %s by hand while it is closed", owner, generator.Some(frozen[owner])),
			Remedy: "Rewrite the freeze as a deny window, or pass --force: syncdag itself still keeps to the allow window."})
	}
	if project != nil && project.Unchecked != "" {
		faults = append(faults, generator.Fault{Name: FaultUnchecked, Cause: "project " + project.Name + ": " + project.Unchecked,
			Remedy: "A hold would let people sync through their allow windows. Run this as someone who may read it, or pass --force."})
	}
	return faults
}

func rewrite(ctx context.Context, c client.Client, id, owner string, window *argocd.Window) error {
	return retry.OnError(retry.DefaultBackoff, jsonpatch.Overtaken, func() error {
		project := &argocd.AppProject{}
		if err := c.Get(ctx, argocd.Key(id), project); err != nil {
			return err
		}
		return c.Patch(ctx, project, windowPatch(project, owner, window))
	})
}

// windowPatch replaces the owner's window in a project. Windows are patched by
// position, so that fields which we do not know stay on the others.
func windowPatch(project *argocd.AppProject, owner string, window *argocd.Window) client.Patch {
	patch := jsonpatch.LockedTo(project.ResourceVersion)
	for i, old := range slices.Backward(project.Spec.SyncWindows) {
		if old.HoldOwner() == owner {
			patch.Add("remove", "/spec/syncWindows/"+strconv.Itoa(i), nil)
		}
	}
	switch {
	case window != nil && len(project.Spec.SyncWindows) == 0:
		patch.Add("add", "/spec/syncWindows", []argocd.Window{*window})
	case window != nil:
		patch.Add("add", "/spec/syncWindows/-", window)
	}
	return patch
}

// Apply writes the holds to their projects, and lifts the owner's from any other.
func Apply(ctx context.Context, c client.Client, in generator.Input, owner string, holds []Hold) error {
	for _, hold := range holds {
		if err := rewrite(ctx, c, hold.Project, owner, &hold.Window); err != nil {
			return fmt.Errorf("holding project %s: %w", hold.Project, err)
		}
	}
	_, err := lift(ctx, c, in, func(project, holder string) bool {
		return holder == owner && !slices.ContainsFunc(holds, func(hold Hold) bool { return hold.Project == project })
	})
	return err
}

// Lift removes the holds whose owner matches, and returns the apps that auto-sync has back.
// It leaves one that would come back at once, and then strand the auto-syncs that had begun.
func Lift(ctx context.Context, c client.Client, in generator.Input, matches func(owner string) bool) ([]string, error) {
	committed := FindCommitted(in, matches)
	return lift(ctx, c, in, func(project, owner string) bool {
		return matches(owner) && !slices.ContainsFunc(committed, func(held Committed) bool {
			return held.Project == project && held.Owner == owner && held.ComesBack()
		})
	})
}

func lift(ctx context.Context, c client.Client, in generator.Input, matches func(project, owner string) bool) ([]string, error) {
	var freed []string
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
					freed = append(freed, app.ID())
				}
			}
		}
	}
	return freed, refreshFreed(ctx, c, freed)
}

// refreshFreed is needed because auto-sync only resumes at an app's next refresh.
func refreshFreed(ctx context.Context, c client.Client, freed []string) error {
	refresh := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"normal"}}}`, v1alpha1.AnnotationRefresh))
	for _, id := range freed {
		app := &argocd.Application{}
		app.Namespace, app.Name = argocd.SplitID(id)
		if err := client.IgnoreNotFound(c.Patch(ctx, app, refresh)); err != nil {
			return fmt.Errorf("refreshing %s: %w", id, err)
		}
	}
	return nil
}

// Disabled returns those of the apps that have automated.enabled: false, which nothing syncs without syncdag.
func Disabled(in generator.Input, records []v1alpha1.AppStatus) []string {
	var disabled []string
	for _, app := range in.Apps {
		if app.Automated().Enabled != nil && !app.AutoSyncs() && slices.ContainsFunc(records, func(r v1alpha1.AppStatus) bool { return r.Name == app.ID() }) {
			disabled = append(disabled, app.ID())
		}
	}
	return disabled
}
