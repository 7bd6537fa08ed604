package hold

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
)

// Snapshot is what the hold of one AppGraph depends on.
type Snapshot struct {
	ordering.Input
	// Watched are the namespaces whose apps are all in Input.
	Watched []string
	// AppGraph's own status is not read. Status is the newest.
	AppGraph *v1alpha1.AppGraph
	Status   v1alpha1.AppGraphStatus
	// Tenant means that it is outside Argo CD's namespace. It may be able to write its own status, which must not freeze others' apps.
	Tenant bool
	// Order is nil while the AppGraph is refused.
	Order *ordering.Order
	// OtherHolds are those of the other AppGraphs.
	OtherHolds []*v1alpha1.HoldStatus
}

// Upkeep is what must be done for an AppGraph's spec.hold to be true of the cluster.
type Upkeep struct {
	// Status is nil where no hold is asked for, or it has yet to begin.
	Status  *v1alpha1.HoldStatus
	Changes []Change
	// Markings go by the windows as they are before the Changes.
	Markings []Marking
	// Freed are the apps that auto-sync gets back.
	Freed []string
	// WronglyRefused are the apps that show a refusal of the admission policy's which no longer applies.
	WronglyRefused []*argoapi.Application
	// OwnManifest is set where a commit to the AppGraph itself is to be applied.
	OwnManifest *model.Manifest
	// Witness is set where the hold rests on the admission policy. It is an app on which that can be tried.
	Witness *argoapi.Application
	// LookAgainAt is when time alone may call for more. It is zero for never.
	LookAgainAt time.Time

	// stranded are held, and nothing releases them or is about to prune them.
	stranded []string
	// missed have the AppGraph's labels, and auto-sync has them.
	missed []string
	// blocked has an automated sync that cannot end.
	blocked *argoapi.Application
	// windowless says why some held apps have no window, and allowed what an allow window means for those that have one.
	windowless, allowed string
	// rewriters hold, for each app whose next sync applies a project with the hold's window, that project's name.
	rewriters map[string]string
}

// keeper works out the hold of one AppGraph.
type keeper struct {
	Snapshot
	rules ordering.Rules
	owner string
	now   time.Time
	apps  map[string]*ordering.App
	// exemptSets are those of pull requests, where the AppGraph leaves them out.
	exemptSets []string
}

// othersRecheck is how often a stranded or missed app is looked at again, as another AppGraph may have taken it over.
const othersRecheck = 10 * time.Second

// Maintain compares the cluster with what the AppGraph asks for. It leaves alone a hold that a person has made, unless asked to keep one.
func Maintain(snapshot Snapshot, now time.Time) Upkeep {
	appGraph := snapshot.AppGraph
	k := keeper{Snapshot: snapshot, rules: ordering.StoredRules(appGraph), owner: ownerOf(appGraph), now: now}
	upkeep := k.planHold()
	upkeep.Markings = k.markings(upkeep.Status)
	return upkeep
}

func (k keeper) planHold() Upkeep {
	if k.Tenant {
		return Upkeep{}
	}
	if k.AppGraph.Spec.Hold == nil {
		return k.lift()
	}
	k.apps = make(map[string]*ordering.App, len(k.Apps))
	for i := range k.Apps {
		k.apps[k.Apps[i].ID()] = &k.Apps[i]
	}
	k.exemptSets = k.rules.SetsLeftOut(k.Input)
	if !k.begun() && k.releasesNothing() {
		return Upkeep{}
	}
	before := k.heldBefore()
	held, stranded := k.coverage(before)
	upkeep := Upkeep{stranded: stranded, missed: k.missed(held)}
	if stranded != nil || upkeep.missed != nil {
		upkeep.LookAgainAt = k.now.Add(othersRecheck)
	}
	windows := k.planWindows(held)
	upkeep.Changes, upkeep.windowless, upkeep.allowed = windows.changes, windows.windowless, windows.allowed
	if len(windows.lapsing) > 0 {
		upkeep.lookAgainBy(k.now.Add(k.lapse() / 8))
	}
	upkeep.Status = k.newStatus(held, windows.lapsing)
	upkeep.Freed = k.freed(func(id string) bool { return before[id] && !held[id] }, upkeep.Changes)
	upkeep.WronglyRefused = k.refused(func(app *ordering.App) bool {
		if held[app.ID()] {
			return windows.covered[app.ID()]
		}
		return !k.undecided(app)
	})
	upkeep.blocked = k.blocked(upkeep.Changes)
	upkeep.rewriters = k.rewriters()
	if upkeep.windowless != "" || len(upkeep.rewriters) > 0 {
		upkeep.Witness = k.witness(upkeep.Status)
	}
	k.planOwnManifest(&upkeep)
	return upkeep
}

func ownerOf(appGraph *v1alpha1.AppGraph) string {
	return argoapi.ID(appGraph.Namespace, appGraph.Name)
}

func (k keeper) begun() bool {
	return k.Status.Hold != nil || slices.ContainsFunc(k.Projects, func(project *argoapi.AppProject) bool { return k.present(project) != nil })
}

func (k keeper) releasesNothing() bool { return k.rules.Spec.Suspend || k.Order == nil }

// lift is for an AppGraph that no longer has spec.hold, valid or not.
func (k keeper) lift() (upkeep Upkeep) {
	for _, project := range k.Projects {
		gitsOwn, _ := declared(k.Input, project)
		if slices.ContainsFunc(k.present(project), argoapi.Window.Maintained) && gitsOwn == nil {
			upkeep.Changes = append(upkeep.Changes, Change{Project: project})
		}
	}
	upkeep.blocked = k.blocked(upkeep.Changes)
	upkeep.Freed = k.freed(k.Status.Hold.Covers, upkeep.Changes)
	if upkeep.Freed == nil {
		upkeep.WronglyRefused = k.refused(func(*ordering.App) bool { return true })
	}
	return upkeep
}

// freed returns the apps that have left the hold, or that one of the changes takes out of a window, and that Argo CD would sync.
func (k keeper) freed(left func(id string) bool, changes []Change) (freed []string) {
	for _, app := range k.Apps {
		waitsForIt := app.AutoSyncs() || app.LastOperation().AutoSyncing()
		if waitsForIt && (left(app.ID()) || k.uncovers(changes, app.Application)) {
			freed = append(freed, app.ID())
		}
	}
	return freed
}

func (k keeper) uncovers(changes []Change, app *argoapi.Application) bool {
	matches := func(window argoapi.Window) bool { return window.Matches(app) }
	return slices.ContainsFunc(changes, func(change Change) bool {
		return windowsApply(k.Input, change.Project.ID(), app) &&
			slices.ContainsFunc(k.present(change.Project), matches) && !slices.ContainsFunc(change.Windows, matches)
	})
}

// blocked returns the first selected app with an automated sync that a hold's window still blocks after the changes, or nil.
func (k keeper) blocked(changes []Change) (first *argoapi.Application) {
	for _, app := range k.Apps {
		if !app.LastOperation().AutoSyncing() || k.Order == nil || !k.Order.Selects(app.ID()) {
			continue
		}
		staysCovered := k.Project(app.Application).Holds(app.Application) && !k.uncovers(changes, app.Application)
		if staysCovered && (first == nil || app.ID() < first.ID()) {
			first = app.Application
		}
	}
	return first
}

func (k keeper) newStatus(held, lapsing graph.Set) *v1alpha1.HoldStatus {
	status := &v1alpha1.HoldStatus{Apps: held.Sorted(), ExemptSets: k.exemptSets, TrackingLabel: k.TrackingLabel}
	exempt := graph.SetOf(lapsing.Sorted()...)
	for id, app := range k.apps {
		if held[id] || !app.AutoSyncs() || !app.NeverSynced() || k.undecided(app) {
			continue
		}
		if policyMayMatch := k.rules.Admits(app) || k.rules.Excludes(app); policyMayMatch {
			exempt[id] = true
		}
	}
	status.Exempt = exempt.Sorted()
	status.Parents, status.Sets = k.families()
	return status
}

func (u *Upkeep) lookAgainBy(moment time.Time) {
	if u.LookAgainAt.IsZero() || moment.Before(u.LookAgainAt) {
		u.LookAgainAt = moment
	}
}

// Report tells the core how the hold stands, given what a trial on the Witness has shown.
func (u Upkeep) Report(policy PolicyState) model.Hold {
	report := model.Hold{Status: u.Status, OwnManifest: u.OwnManifest, Note: u.allowed}
	if u.stranded != nil {
		report.Stall = "nothing syncs these, as they are held and no longer selected: " + ordering.Some(u.stranded) +
			"; select them again, or add them to spec.holdExcept, and auto-sync deploys what git has"
	}
	if u.blocked != nil {
		report.Stall = u.blocked.DescribeBlockedSync()
	}
	if u.missed != nil {
		report.Trouble = "auto-sync ships these, which match spec.selector but come from none of spec.parents and spec.sets: " +
			ordering.Some(u.missed) + "; remove those two lists to release them in order, or add the apps to spec.exclude"
	}
	if u.Witness == nil || policy == PolicyWorks {
		if u.windowless != "" {
			report.Note = "only the admission policy holds some apps, as " + u.windowless
		}
		return report
	}
	const noPolicy = "the admission policy " + PolicyName + " is not in force"
	report.Trouble = noPolicy + "; `syncdag install` adds it on Kubernetes 1.30 and later"
	if u.windowless != "" {
		report.Trouble = noPolicy + ", and " + u.windowless
	}
	report.Endangering = map[string]string{}
	for app, project := range u.rewriters {
		report.Endangering[app] = fmt.Sprintf("would rewrite project %s, which may drop the hold, and %s", project, noPolicy)
	}
	if policy == PolicyMissing && len(u.rewriters) > 0 {
		report.Stall = cmp.Or(report.Stall, "a change to an AppProject waits, as "+report.Trouble)
	}
	return report
}
