package hold

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// wildcard in a window matches every app of the project, present or future.
const wildcard = "*"

// Change replaces an AppGraph's windows in one project.
type Change struct {
	Project *argoapi.AppProject
	Windows []argoapi.Window
}

// Write makes the change, unless the project has changed since it was read.
func (change Change) Write(ctx context.Context, c client.Client, owner string) error {
	return c.Patch(ctx, change.Project.DeepCopy(), windowPatch(change.Project, owner, change.Windows))
}

// windowPatch goes by position, so that fields which we do not know stay on the other windows.
func windowPatch(project *argoapi.AppProject, owner string, windows []argoapi.Window) client.Patch {
	patch := jsonpatch.LockedTo(project.ResourceVersion)
	for i, old := range slices.Backward(project.Spec.SyncWindows) {
		if old.HoldOwner() == owner {
			patch.Add("remove", "/spec/syncWindows/"+strconv.Itoa(i), nil)
		}
	}
	if len(project.Spec.SyncWindows) == 0 && len(windows) > 0 {
		patch.Add("add", "/spec/syncWindows", windows)
		return patch
	}
	for _, window := range windows {
		patch.Add("add", "/spec/syncWindows/-", window)
	}
	return patch
}

// windowPlan is what the projects need for a hold.
type windowPlan struct {
	changes []Change
	// covered are the held apps that a window matches after the changes, and lapsing those whose window is a dated one.
	covered, lapsing graph.Set
	// windowless and allowed are the Upkeep's.
	windowless, allowed string
}

func (k keeper) present(project *argoapi.AppProject) (windows []argoapi.Window) {
	for _, window := range project.Spec.SyncWindows {
		if window.HoldOwner() == k.owner {
			windows = append(windows, window)
		}
	}
	return windows
}

// tenancy sorts the apps that a project's windows can match.
type tenancy struct {
	held []*ordering.App
	// spared are the names that no window of ours may match.
	spared graph.Set
}

func (k keeper) tenancies(held graph.Set) map[string]*tenancy {
	tenancies := map[string]*tenancy{}
	for _, project := range k.Projects {
		tenancies[project.ID()] = &tenancy{spared: graph.Set{}}
	}
	for i := range k.Apps {
		app := &k.Apps[i]
		project := k.Project(app.Application)
		if project == nil {
			continue
		}
		if held[app.ID()] && !k.letsFinish(app) {
			tenancies[project.ID()].held = append(tenancies[project.ID()].held, app)
			continue
		}
		tenancies[project.ID()].spared[app.Name] = true
		for _, global := range project.Global {
			tenancies[global.ID()].spared[app.Name] = true
		}
	}
	return tenancies
}

// letsFinish reports an automated sync in flight that is given a way through the window, as it would be stuck under one.
// A promotion that the window has stopped gets none past a gate or a rollback.
func (k keeper) letsFinish(app *ordering.App) bool {
	last := app.LastOperation()
	stopped := last.Promoting() && k.Project(app.Application).Holds(app.Application)
	keptOut := stopped && k.Status.Record(app.ID()).MayKeepOut()
	return last.AutoSyncing() && !keptOut
}

func (k keeper) planWindows(held graph.Set) windowPlan {
	plan := windowPlan{covered: graph.Set{}, lapsing: graph.Set{}}
	tenancies, unseen := k.tenancies(held), k.unseen(held)
	for _, project := range k.Projects {
		k.planProject(&plan, project, tenancies[project.ID()], unseen)
	}
	return plan
}

func (k keeper) planProject(plan *windowPlan, project *argoapi.AppProject, tenants *tenancy, unseen []string) {
	if why := k.whyUnwritable(project, tenants.held); why != "" {
		for _, app := range tenants.held {
			if project.Holds(app.Application) {
				plan.covered[app.ID()] = true
			} else if app.AutoSyncs() {
				plan.windowless = cmp.Or(plan.windowless, why)
			}
		}
		return
	}
	lasting, lapsing := graph.Set{}, graph.Set{}
	for _, app := range tenants.held {
		switch {
		case tenants.spared[app.Name] && app.AutoSyncs():
			plan.windowless = cmp.Or(plan.windowless, app.ID()+" has a namesake outside the hold, and windows match bare names")
		case tenants.spared[app.Name]:
		case k.mayLapse(app):
			lapsing[app.Name], plan.lapsing[app.ID()], plan.covered[app.ID()] = true, true, true
		default:
			lasting[app.Name], plan.covered[app.ID()] = true, true
		}
	}
	for _, name := range unseen {
		if len(tenants.held) > 0 && !tenants.spared[name] {
			lasting[name] = true
		}
	}
	sparesNothing := len(tenants.spared) == 0 && len(lapsing) == 0 && k.exemptSets == nil
	if len(tenants.held) > 0 && sparesNothing && k.Order != nil && takesWhole(k.rules, project) {
		lasting = graph.SetOf(wildcard)
	}
	windows := k.windows(project, lasting, lapsing)
	if !reflect.DeepEqual(k.present(project), windows) {
		plan.changes = append(plan.changes, Change{project, windows})
	}
	if windows != nil {
		plan.allowed = cmp.Or(plan.allowed, describeAllowWindows(project, tenants.held))
	}
}

// whyUnwritable says why the controller must leave a project's windows as they are, or returns "".
func (k keeper) whyUnwritable(project *argoapi.AppProject, held []*ordering.App) string {
	if by, _ := declared(k.Input, project); by != nil {
		return fmt.Sprintf("%s applies the windows of project %s from git; to have a window too, commit what `syncdag hold %s` prints", by.ID(), project.Name, k.AppGraph.Name)
	}
	if len(held) == 0 || k.present(project) != nil || k.rules.Spec.Hold.Force {
		return ""
	}
	if faults := objections(k.Input, held); len(faults) > 0 {
		return faults[0].Cause + "; set spec.hold.force to have a window all the same"
	}
	return ""
}

func (k keeper) windows(project *argoapi.AppProject, lasting, lapsing graph.Set) (windows []argoapi.Window) {
	newWindow := func(names graph.Set) argoapi.Window {
		window := argoapi.MaintainedHoldWindow(k.owner, names.Sorted())
		window.SyncOverrun = allowsOverrun(project)
		return window
	}
	if len(lasting) > 0 {
		windows = append(windows, newWindow(lasting))
	}
	if len(lapsing) > 0 {
		window := newWindow(lapsing)
		window.Schedule, window.Duration = k.term(k.present(project))
		windows = append(windows, window)
	}
	return windows
}

// allowsOverrun reports a user's window with syncOverrun, which works only if every active deny window has it.
// Ours has it no sooner, as an older CRD would drop the field. The project may be nil.
func allowsOverrun(project *argoapi.AppProject) bool {
	for _, window := range project.Windows {
		if window.SyncOverrun && window.HoldOwner() == "" {
			return true
		}
	}
	return false
}

// takesWhole reports whether the rules select every app that a project can ever get. The project may be nil.
func takesWhole(rules ordering.Rules, project *argoapi.AppProject) bool {
	spec := rules.Spec
	if rules.ChoosesByLabel() || rules.ChoosesFamilies() || spec.Exclude != nil || spec.HoldExcept != nil {
		return false
	}
	if project == nil {
		return true
	}
	unselected := func(namespace string) bool { return !slices.Contains(spec.Namespaces, namespace) }
	return !slices.ContainsFunc(project.Spec.SourceNamespaces, unselected) && (spec.Namespaces == nil || !unselected(project.Namespace))
}

func describeAllowWindows(project *argoapi.AppProject, held []*ordering.App) string {
	if defeated := defeatedAllowWindows(project, held); defeated != nil {
		return defeated[0].Cause + "; syncdag itself keeps to it"
	}
	for owner, window := range project.Windows {
		if window.Kind == "allow" {
			return "project " + owner.Name + " has an allow window, which matches no held app and so changes nothing for the hold"
		}
	}
	return ""
}

func (k keeper) lapse() time.Duration { return k.rules.Spec.Hold.LapseAfter.Or(0) }

func (k keeper) mayLapse(app *ordering.App) bool {
	protected := k.Status.Record(app.ID()).MayKeepOut() || app.LastOperation().Rollback()
	return k.lapse() > 0 && (!protected || k.rules.Spec.Hold.LapsePastGates)
}

// term is that of a window which lasts from one to one and a half times lapseAfter from now: a present one's, if it still does.
func (k keeper) term(present []argoapi.Window) (schedule, duration string) {
	shortest, longest := k.now.Add(k.lapse()+k.lapse()/8), k.now.Add(k.lapse()+k.lapse()/2)
	for _, window := range present {
		if window.ActiveAt(shortest) && !window.ActiveAt(longest.Add(2*time.Second)) {
			return window.Schedule, window.Duration
		}
	}
	// It starts a little in the past, as clocks differ.
	start := k.now.UTC().Truncate(time.Minute).Add(-2 * time.Minute)
	return start.Format("4 15 2 1 *"), argoapi.HoldDuration(k.owner, longest.Sub(start).Round(time.Second))
}

// rewriters returns the selected apps that have a change to a project with a window of the controller's, each with that project's name.
func (k keeper) rewriters() map[string]string {
	rewriters := map[string]string{}
	for _, project := range k.Projects {
		if !slices.ContainsFunc(k.present(project), argoapi.Window.Maintained) {
			continue
		}
		changesProject := func(r argoapi.Resource) bool { return r.Status == argoapi.OutOfSync && r.Project() == project.ID() }
		for id, app := range k.apps {
			if slices.ContainsFunc(app.Status.Resources, changesProject) && k.wants(id) {
				rewriters[id] = project.Name
			}
		}
	}
	return rewriters
}
