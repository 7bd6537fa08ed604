package hold

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// Upkeep is what must be done for an AppGraph's spec.hold to be true of the cluster.
type Upkeep struct {
	Changes []Change
	// Trouble says which apps cannot be held, if any.
	Trouble string
	// RenewAt is when a hold that lapses must next be renewed.
	RenewAt time.Time
}

// Change replaces the owner's window in one project. With no Window it removes it.
type Change struct {
	Project *argoapi.AppProject
	Window  *argoapi.Window
	// Freed are the apps that auto-sync gets back.
	Freed []string
}

// keeper works out the hold of one AppGraph.
type keeper struct {
	in    generator.Input
	order *generator.Order
	rules generator.Rules
	owner string
	now   time.Time
}

// Maintain compares the projects with what the AppGraph asks for. It leaves alone a hold that a person has made, unless asked to keep one.
func Maintain(in generator.Input, order *generator.Order, rules generator.Rules, owner string, now time.Time) (upkeep Upkeep) {
	k := keeper{in, order, rules, owner, now}
	begun := slices.ContainsFunc(in.Projects, func(project *argoapi.AppProject) bool { return k.present(project) != nil })
	// A new AppGraph that is suspended must not freeze anything.
	asked := rules.Spec.Hold != nil && (begun || !rules.Spec.Suspend)
	for _, project := range in.Projects {
		present := k.present(project)
		if !asked && (present == nil || !present.Maintained()) {
			continue
		}
		var wanted *argoapi.Window
		var trouble string
		if asked {
			wanted, trouble = k.wanted(project)
		}
		if upkeep.Trouble == "" {
			upkeep.Trouble = trouble
		}
		if by, _ := declared(in, project); by != nil {
			continue
		}
		if wanted != nil && k.lapse() > 0 {
			wanted.Schedule, wanted.Duration = k.term(present)
			upkeep.RenewAt = now.Add(k.lapse() / 8)
		}
		if !reflect.DeepEqual(present, wanted) {
			upkeep.Changes = append(upkeep.Changes, Change{project, wanted, k.freed(project, present, wanted)})
		}
	}
	return upkeep
}

func (k keeper) present(project *argoapi.AppProject) *argoapi.Window {
	if i := slices.IndexFunc(project.Spec.SyncWindows, func(w argoapi.Window) bool { return w.HoldOwner() == k.owner }); i >= 0 {
		return &project.Spec.SyncWindows[i]
	}
	return nil
}

func (k keeper) lapse() time.Duration { return k.rules.Spec.Hold.LapseAfter.Or(0) }

// term is that of a window which lasts from one to one and a half times lapseAfter from now: the present one's, if it still does.
func (k keeper) term(present *argoapi.Window) (schedule, duration string) {
	shortest, longest := k.now.Add(k.lapse()+k.lapse()/8), k.now.Add(k.lapse()+k.lapse()/2)
	if present != nil && present.ActiveAt(shortest) && !present.ActiveAt(longest.Add(2*time.Second)) {
		return present.Schedule, present.Duration
	}
	// It starts a little in the past, as clocks differ.
	start := k.now.UTC().Truncate(time.Minute).Add(-2 * time.Minute)
	return start.Format("4 15 2 1 *"), longest.Sub(start).Round(time.Second).String()
}

func (k keeper) wants(id string) bool {
	node := k.order.Nodes[id]
	return node != nil && node.Selected() && !node.Rolled && !k.rules.Names(k.rules.Spec.HoldExcept, id)
}

// wanted is the window that a project should have, or nil.
func (k keeper) wanted(project *argoapi.AppProject) (_ *argoapi.Window, trouble string) {
	held, spared, automated := graph.Set{}, graph.Set{}, []*generator.App(nil)
	for i := range k.in.Apps {
		app := &k.in.Apps[i]
		switch last := app.LastOperation(); {
		case !windowsApply(k.in, project.ID(), app.Application):
		// An auto-sync that has begun would be stuck under the hold.
		case !k.wants(app.ID()), last.InFlight() && last.Operation.InitiatedBy.Automated:
			spared[app.Name] = true
		case app.ProjectID() == project.ID():
			if held[app.Name] = true; app.AutoSyncs() {
				automated = append(automated, app)
			}
		}
	}
	if len(held) == 0 {
		return nil, ""
	}
	if why, refused := k.refusal(project, automated); refused {
		return nil, why
	}
	names := []string{"*"}
	if len(spared) > 0 {
		if i := slices.IndexFunc(automated, func(app *generator.App) bool { return spared[app.Name] }); i >= 0 {
			trouble = automated[i].ID() + " is not held, as windows match bare names and it has a namesake outside the graph"
		}
		names = slices.Concat(held.Sorted(), k.expected())
		names = slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(names, func(name string) bool { return spared[name] }))))
	}
	window := argoapi.MaintainedHoldWindow(k.owner, names)
	return &window, trouble
}

// refusal says whether a project may not be held by the controller, and why where that leaves an automated app to itself.
func (k keeper) refusal(project *argoapi.AppProject, automated []*generator.App) (why string, refused bool) {
	if by, _ := declared(k.in, project); by != nil {
		if slices.ContainsFunc(automated, func(app *generator.App) bool { return !project.Holds(app.Application) }) {
			_, name := argoapi.SplitID(k.owner)
			why = fmt.Sprintf("%s applies the windows of project %s from git, and would undo a hold; commit what `syncdag hold %s` prints", by.ID(), project.Name, name)
		}
		return why, true
	}
	if automated == nil {
		return "", hasAllowWindow(project) && !k.rules.Spec.Hold.Force
	}
	if faults := objections(k.in, automated); len(faults) > 0 && !k.rules.Spec.Hold.Force {
		return faults[0].Cause + "; set spec.hold.force to hold it all the same", true
	}
	return "", false
}

func hasAllowWindow(project *argoapi.AppProject) bool {
	for _, window := range project.Windows {
		if window.Kind == "allow" {
			return true
		}
	}
	return false
}

// expected names the children that parents have yet to create, so that they are held from their first moment.
func (k keeper) expected() (names []string) {
	exists := graph.Set{}
	for _, app := range k.in.Apps {
		exists[app.ID()] = true
	}
	for _, app := range k.in.Apps {
		if node := k.order.Nodes[app.ID()]; node == nil || !node.Selected() {
			continue
		}
		for _, child := range app.Children() {
			if _, name := argoapi.SplitID(child); !exists[child] && !k.rules.Names(k.rules.Spec.HoldExcept, child) {
				names = append(names, name)
			}
		}
	}
	return names
}

func (k keeper) freed(project *argoapi.AppProject, before, after *argoapi.Window) (freed []string) {
	for _, app := range k.in.Apps {
		covers := func(window *argoapi.Window) bool { return window != nil && window.Matches(app.Application) }
		if app.AutoSyncs() && windowsApply(k.in, project.ID(), app.Application) && covers(before) && !covers(after) {
			freed = append(freed, app.ID())
		}
	}
	return freed
}

// Write makes the change, unless the project has changed since it was read.
func (change Change) Write(ctx context.Context, c client.Client, owner string) error {
	if err := c.Patch(ctx, change.Project.DeepCopy(), windowPatch(change.Project, owner, change.Window)); err != nil {
		return err
	}
	return refreshFreed(ctx, c, change.Freed)
}

// Assume returns the projects as they would be after the changes.
func (u Upkeep) Assume(projects []*argoapi.AppProject) []*argoapi.AppProject {
	projects = slices.Clone(projects)
	for _, change := range u.Changes {
		if change.Window != nil {
			changed := change.Project.DeepCopy()
			changed.Spec.SyncWindows = append(changed.Spec.SyncWindows, *change.Window)
			projects[slices.Index(projects, change.Project)] = changed
		}
	}
	return projects
}
