// Package hold takes automated apps from Argo CD's auto-sync and gives them back.
package hold

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/standalone/step"
)

// Hold is the window that one project needs.
type Hold struct {
	// Project is namespace/name.
	Project string         `json:"project"`
	Window  argoapi.Window `json:"window"`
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
func Plan(in ordering.Input, order *ordering.Order, rules ordering.Rules, owner string) ([]Hold, ordering.Faults) {
	var faults ordering.Faults
	byProject := map[string][]*ordering.App{}
	wanted := func(id string) bool {
		return order.Selects(id) && !rules.Names(rules.Spec.HoldExcept, id)
	}
	for _, id := range order.Selected() {
		switch node := order.Nodes[id]; {
		case !wanted(id):
		case node.Rolled:
			faults = append(faults, ordering.Fault{Name: FaultRollingSync, Place: node.App.Place, Apps: []string{id},
				Cause:  fmt.Sprintf("%s is synced by the RollingSync of %s, whose syncs a hold would leave stuck", id, node.App.Set()),
				Remedy: "Remove spec.strategy from the set, after declaring its order with waves or depends-on."})
		case node.App.AutoSyncs():
			byProject[node.App.ProjectID()] = append(byProject[node.App.ProjectID()], node.App)
		}
	}
	var holds []Hold
	for _, project := range slices.Sorted(maps.Keys(byProject)) {
		hold := Hold{Project: project}
		var names []string
		for _, app := range byProject[project] {
			hold.Apps, names = append(hold.Apps, app.ID()), append(names, app.Name)
		}
		known := in.Project(byProject[project][0].Application)
		// What is printed from files may not show every app of a project, unless the rules name that.
		if rules.Spec.Projects != nil && rules.SetsLeftOut(in) == nil && takesWhole(rules, known) {
			names = []string{wildcard}
		}
		hold.Window = argoapi.HoldWindow(owner, names)
		hold.Window.SyncOverrun = allowsOverrun(known)
		for _, other := range in.Apps {
			if windowsApply(in, project, other.Application) && !wanted(other.ID()) && other.AutoSyncs() && hold.Window.Matches(other.Application) {
				faults = append(faults, ordering.Fault{Name: FaultNamesake, Place: other.Place, Apps: []string{other.ID()},
					Cause:  fmt.Sprintf("the hold would freeze %s, which is outside the graph: windows match bare names", other.ID()),
					Remedy: "Select that app too, rename it, or move it to another project."})
			}
		}
		holds, faults = append(holds, hold), append(faults, objections(in, byProject[project])...)
	}
	return holds, faults
}

// windowsApply reports whether a project is the app's own or one of its global projects.
func windowsApply(in ordering.Input, project string, app *argoapi.Application) bool {
	own := in.Project(app)
	return app.ProjectID() == project || own != nil && slices.ContainsFunc(own.Global, func(global argoapi.AppProject) bool { return global.ID() == project })
}

// objections finds what speaks against holding the apps of one project.
func objections(in ordering.Input, apps []*ordering.App) ordering.Faults {
	var faults ordering.Faults
	project := in.Project(apps[0].Application)
	for _, app := range apps {
		if app.LastOperation().AutoSyncing() {
			faults = append(faults, ordering.Fault{Name: FaultInFlight, Apps: []string{app.ID()},
				Cause:  app.ID() + " is being auto-synced, and would be stuck under the hold",
				Remedy: "Wait for it, or run `argocd app terminate-op " + app.Name + "`."})
		}
	}
	faults = append(faults, defeatedAllowWindows(project, apps)...)
	if project != nil && project.Unchecked != "" {
		faults = append(faults, ordering.Fault{Name: FaultUnchecked, Cause: "project " + project.Name + ": " + project.Unchecked,
			Remedy: "A hold would let people sync through their allow windows. Run this as someone who may read it, or pass --force."})
	}
	return faults
}

func defeatedAllowWindows(project *argoapi.AppProject, apps []*ordering.App) (faults ordering.Faults) {
	frozen := map[string][]string{}
	for _, app := range apps {
		for owner, window := range project.Windows {
			if window.Kind == "allow" && window.Matches(app.Application) {
				frozen[owner.Name] = append(frozen[owner.Name], app.ID())
				break
			}
		}
	}
	for _, owner := range slices.Sorted(maps.Keys(frozen)) {
		faults = append(faults, ordering.Fault{Name: FaultAllowWindow, Apps: frozen[owner],
			Cause:  fmt.Sprintf("project %s has an allow window; under the hold's window, people can sync %s by hand while it is closed", owner, ordering.Some(frozen[owner])),
			Remedy: "Rewrite the freeze as a deny window, or pass --force: syncdag itself still keeps to the allow window."})
	}
	return faults
}

func rewrite(ctx context.Context, c client.Client, id, owner string, windows []argoapi.Window) error {
	return retry.OnError(retry.DefaultBackoff, jsonpatch.Overtaken, func() error {
		project := &argoapi.AppProject{}
		if err := c.Get(ctx, step.Key(id), project); err != nil {
			return err
		}
		return Change{project, windows}.Write(ctx, c, owner)
	})
}

// Apply writes the holds to their projects, and lifts the owner's from any other.
func Apply(ctx context.Context, c client.Client, in ordering.Input, owner string, holds []Hold) error {
	for _, hold := range holds {
		if err := rewrite(ctx, c, hold.Project, owner, []argoapi.Window{hold.Window}); err != nil {
			return fmt.Errorf("holding project %s: %w", hold.Project, err)
		}
	}
	freed, err := lift(ctx, c, in, func(project, holder string) bool {
		return holder == owner && !slices.ContainsFunc(holds, func(hold Hold) bool { return hold.Project == project })
	})
	if err != nil {
		return err
	}
	return Refresh(ctx, c, freed)
}
