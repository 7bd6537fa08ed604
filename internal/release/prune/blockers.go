package prune

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Three things keep a leftover: another app may want it, it holds others' things, or a later app may still use it.

var (
	notTakenOver  = &guard.Reason{Format: "until %[1]s has taken it over"}
	notCompared   = &guard.Reason{Format: "until Argo CD has compared %[1]s, which may want it"}
	notComparable = &guard.Reason{Format: "until %[1]s can be compared, as it may want it"}
	appsNotMade   = &guard.Reason{Format: "until %[1]s has applied its apps, which may want it"}
	holdsThings   = &guard.Reason{Format: "while %[1]s uses %[2]s"}
	stillNeeded   = &guard.Reason{Format: "for %[1]s, which still depends on it"}
	notReleased   = &guard.Reason{Format: "until %[1]s is released"}
	notAllowed    = &guard.Reason{Format: "until the deletion of %[1]s has passed its gates"}
	notGone       = &guard.Reason{Format: "until %[1]s is gone"}
	notPruned     = &guard.Reason{Format: "until %[1]s has pruned its own"}
)

// blocker says why a leftover may not go yet. It is zero where nothing keeps it.
type blocker struct {
	guard.Block
	// remedy is set where only a person can change that.
	remedy string
	// isOutsider means that it is an app which the AppGraph does not release.
	isOutsider bool
	// newOwner is the app that wants it, if that is the reason.
	newOwner string
	// asks is the deletion that has its gates to pass, if that is.
	asks *model.App
}

// owner is an app that has leftovers, among the apps around it.
type owner struct {
	*model.App
	watched *watchedApps
	// uncompared are the apps concerned that Argo CD has yet to compare with the commit.
	uncompared []*argoapi.Application
	// unsettled keeps every leftover, while it cannot be told who wants it.
	unsettled blocker
	// droppedBy is the release of its Dropping.
	droppedBy int64
	// later are the apps after it, and those that it manages.
	later graph.Set
}

func ownerOf(a *model.App, watched *watchedApps) owner {
	layout := a.World.Snapshot.Layout
	o := owner{App: a, watched: watched, later: layout.Deployed.Descendants(a.ID), droppedBy: a.Dropping().Release}
	for _, id := range layout.Family(a.ID) {
		o.later[id] = true
	}
	concerned := o.concerned()
	o.uncompared = slices.DeleteFunc(slices.Clone(concerned), func(app *argoapi.Application) bool {
		return app.HasError() || app.ComparedSince(o.Live) && !o.lagsBehindANewOwner(app)
	})
	o.unsettled = o.whyUnsettled(concerned)
	return o
}

func (o owner) blockerOf(leftover argoapi.ResourceRef) blocker {
	goingAlong := o.goingWith(leftover)
	found := cmp.Or(o.wantedBy(leftover, goingAlong), o.unsettled, o.inUse(leftover, goingAlong), o.stillNamed(leftover))
	if found.Blocks() {
		return found
	}
	if o.isInTheWay(leftover) {
		return o.gated(leftover)
	}
	found = cmp.Or(o.usedLater(leftover, goingAlong), o.onceWanted(leftover))
	if found.Blocks() {
		found.Until = model.Earliest(found.Until, o.suspectsLeftoversAt())
	}
	return cmp.Or(found, o.gated(leftover))
}

// gated comes last, so that people are asked only once nothing else keeps the leftover.
func (o owner) gated(leftover argoapi.ResourceRef) blocker {
	for _, leaving := range o.World.Leaving {
		if leaving.Removal.Leftover == leftover && leaving.Record.Deletion != record.DeletionAllowed {
			return blocker{Block: notAllowed.With(leaving.ID), asks: leaving}
		}
	}
	return blocker{}
}

// selected returns one of the AppGraph's own apps, or nil.
func (o owner) selected(id string) *model.App {
	if other := o.World.Nodes[id]; other != nil && other.Record != nil && other.Removal == nil {
		return other
	}
	return nil
}

func (o owner) isLeaving(app *argoapi.Application) bool {
	return o.World.Snapshot.Layout.IsLeaving(app.ID()) || app.DeletionTimestamp != nil
}

// goingWith returns the apps that go with a leftover Application or ApplicationSet.
func (o owner) goingWith(leftover argoapi.ResourceRef) (apps []*argoapi.Application) {
	for _, id := range o.World.Snapshot.Layout.Removals[leftover].Apps {
		if app := o.World.Snapshot.Apps[id]; app != nil {
			apps = append(apps, app)
		}
	}
	return apps
}

// outsidersRecheck is how often an app is looked at whose changes bring no round.
const outsidersRecheck = time.Second

// awaiting is for something that another app has yet to do. Nothing vouches for one that is not the AppGraph's, so that wait turns into a stall.
func (o owner) awaiting(other *argoapi.Application, why *guard.Reason, remedy string) blocker {
	block := why.With(other.ID())
	if o.selected(other.ID()) != nil {
		return blocker{Block: block}
	}
	if o.World.Snapshot.OthersRecord(other.ID()) != nil {
		// A sync by hand would go past that AppGraph's order and gates.
		remedy = "`syncdag why " + other.ID() + "` shows what that waits for"
	}
	now := o.World.Now
	if waited := now.Sub(cmp.Or(o.Notes.AwaitsOutsiderSince, now)); waited < model.RefreshTimeout {
		return blocker{Block: block.LookAgainAt(now.Add(outsidersRecheck)), isOutsider: true}
	}
	return blocker{Block: block.LookAgainAt(now.Add(10 * outsidersRecheck)), isOutsider: true, remedy: remedy}
}

// inUse keeps a Namespace or a CRD that holds another app's things, and an app that would take such a one with it.
func (o owner) inUse(leftover argoapi.ResourceRef, goingAlong []*argoapi.Application) blocker {
	found := o.holdsThingsOf(leftover, o.Live, func(*argoapi.Application) bool { return false })
	for _, going := range goingAlong {
		for _, resource := range going.Status.Resources {
			if going.DeletesResources() {
				// Among apps that leave, the order decides.
				found = cmp.Or(found, o.holdsThingsOf(resource.ResourceRef, going, o.isLeaving))
			}
		}
	}
	return found
}

func (o owner) holdsThingsOf(holder argoapi.ResourceRef, manager *argoapi.Application, ignores func(*argoapi.Application) bool) blocker {
	if !holder.HoldsOthers() || holder.MakesApps() {
		return blocker{}
	}
	for _, user := range o.watched.around(manager) {
		isOwner := user.ID() == manager.ID()
		isHeld := func(r argoapi.Resource) bool { return holder.Holds(r.ResourceRef) && (!isOwner || !r.RequiresPruning) }
		if ignores(user) || !slices.ContainsFunc(user.Status.Resources, isHeld) && (isOwner || !user.DeploysInto(holder)) {
			continue
		}
		found := blocker{Block: holdsThings.With(user.ID(), holder.String()).LookAgainAt(o.World.Now.Add(10 * outsidersRecheck))}
		if own := o.selected(user.ID()); !o.isLeaving(user) && (own == nil || isDone(own) && !prunesPlainLeftovers(own)) {
			found.remedy = fmt.Sprintf("add that to its sources, or keep it outside git with `kubectl annotate %s %s argocd.argoproj.io/tracking-id-`",
				strings.ToLower(holder.Kind), holder.Name)
		}
		return found
	}
	return blocker{}
}

// stillNamed keeps an app that others name as their dependency.
func (o owner) stillNamed(leftover argoapi.ResourceRef) blocker {
	w := o.World
	removal := w.Snapshot.Layout.Removals[leftover]
	insisted := slices.ContainsFunc(removal.Apps, func(id string) bool { return w.Rules.Names(w.Spec().PruneAnyway, id) })
	if removal.NeededBy == nil || insisted {
		return blocker{}
	}
	_, name := argoapi.SplitID(removal.Apps[0])
	isUnreleased := func(id string) bool { return o.selected(id) != nil && !isDone(o.selected(id)) }
	found := blocker{Block: stillNeeded.With(ordering.Some(removal.NeededBy))}
	if !slices.ContainsFunc(removal.NeededBy, isUnreleased) {
		found.remedy = "remove that dependency, or add " + name + " to the AppGraph's spec.pruneAnyway"
	}
	return found
}

// isInTheWay asks for evidence against the leftover itself.
func (o owner) isInTheWay(leftover argoapi.ResourceRef) bool {
	if colliding, _ := o.Collides(); len(colliding) > 0 {
		return slices.Contains(colliding, leftover)
	}
	refusesIt := func(other *argoapi.Application) bool { return other.Wants(leftover) && other.RefusesShared() }
	if slices.ContainsFunc(o.watched.around(o.Live), refusesIt) {
		return true
	}
	return o.isUnhealthyAsBefore() && o.suspectsLeftoversAt().IsZero() && !leftover.HasNoHealth()
}

// isUnhealthyAsBefore reports a health that the sync has not changed. Leftovers count in that, and are all that it left alone.
func (o owner) isUnhealthyAsBefore() bool {
	rec, health := o.Record, o.Live.Status.Health.Status
	isUnready := rec.Attempt.At(record.Verifying) || rec.Attempt == nil && rec.Failure != nil
	return isUnready && health == rec.HealthBefore && health != argoapi.Healthy && health != argoapi.Missing
}

// suspectsLeftoversAt is when that will have lasted too long to be from before the sync. It is zero once it has.
func (o owner) suspectsLeftoversAt() time.Time {
	at := o.Notes.ProgressedAt.Add(o.Node.Policy.Grace.Or(v1alpha1.DefaultGrace) / 2)
	if !o.isUnhealthyAsBefore() || !at.After(o.World.Now) {
		return time.Time{}
	}
	return at
}

// usedLater keeps a leftover for the apps that come after it, in the old order or the new.
func (o owner) usedLater(leftover argoapi.ResourceRef, goingAlong []*argoapi.Application) blocker {
	if o.Record.Attempt.At(record.Starting) || leftover.MayHoldData() && !isDone(o.App) {
		return blocker{Block: notReleased.With("it")}
	}
	for _, id := range o.usersOf(leftover, goingAlong).Sorted() {
		app, own := o.World.Snapshot.Apps[id], o.selected(id)
		switch {
		case app == nil || id == o.ID || slices.Contains(goingAlong, app) || own != nil && own.Node.Skipped:
		case o.isLeaving(app) && o.goesFirst(id, leftover):
			return blocker{Block: notGone.With(id)}
		case own != nil && !isDone(own) && !o.isPastTheDrop(own):
			return blocker{Block: notReleased.With(id)}
		case own != nil && prunesPlainLeftovers(own) && o.goesFirst(id, leftover):
			return blocker{Block: notPruned.With(id)}
		}
	}
	return blocker{}
}

// goesFirst reports a user whose own removal the leftover waits for. The old order and the new
// can run in a circle together, in which each would wait for the next. Only the new one counts there.
func (o owner) goesFirst(user string, leftover argoapi.ResourceRef) bool {
	providers, later := o.providersOf(leftover)
	return later[user] || !everBefore(o.World, providers)[user]
}

// everBefore returns the apps that some come after, in the old order or the new.
func everBefore(w *model.World, apps []string) graph.Set {
	earlier := graph.Set{}
	for queue := slices.Clone(apps); len(queue) > 0; queue = queue[1:] {
		for _, before := range slices.Concat(w.Snapshot.Layout.Deployed.Before(queue[0]), w.FormerDependencies(queue[0])) {
			if !earlier[before] {
				earlier[before], queue = true, append(queue, before)
			}
		}
	}
	return earlier
}

// providersOf returns the apps that a leftover is a part of, and those after them.
func (o owner) providersOf(leftover argoapi.ResourceRef) (providers []string, later graph.Set) {
	if !leftover.MakesApps() {
		return []string{o.ID}, o.later
	}
	layout := o.World.Snapshot.Layout
	providers = layout.Removals[leftover].Apps
	return providers, layout.Deployed.Descendants(providers...)
}

// isPastTheDrop reports an app that has passed a release without the leftovers, whatever newer one it waits for.
func (o owner) isPastTheDrop(other *model.App) bool {
	return o.droppedBy != 0 && other.Verified().Newest() >= o.droppedBy
}

// prunesPlainLeftovers leaves out those that hold others' things, as they may be waiting for an earlier app.
func prunesPlainLeftovers(a *model.App) bool {
	return a.Record.PruneOwed && slices.ContainsFunc(unpruned(a), func(r argoapi.ResourceRef) bool { return !r.HoldsOthers() })
}

func (o owner) usersOf(leftover argoapi.ResourceRef, goingAlong []*argoapi.Application) graph.Set {
	providers, later := o.providersOf(leftover)
	users := graph.Set{}
	if leftover.MakesApps() {
		users = later
	}
	near := o.watched.around(o.Live)
	for _, going := range goingAlong {
		near = append(near, o.watched.around(going)...)
	}
	for _, app := range near {
		if o.hasDropped(app.ID(), providers) || !leftover.MakesApps() && o.later[app.ID()] && o.mayUse(app, leftover) {
			users[app.ID()] = true
		}
	}
	return users
}

// hasDropped reports an app that used to depend on one of some apps, unless that edge has been turned round.
func (o owner) hasDropped(id string, providers []string) bool {
	return slices.ContainsFunc(o.World.FormerDependencies(id), func(former string) bool {
		return slices.Contains(providers, former) && !o.World.Snapshot.Layout.Deployed.Descendants(id)[former]
	})
}

// mayUse is for a later app on the same cluster.
func (o owner) mayUse(app *argoapi.Application, leftover argoapi.ResourceRef) bool {
	own := o.selected(app.ID())
	if own == nil || leftover.Namespace == "" || leftover.Namespace == app.Spec.Destination.Namespace {
		return true
	}
	return slices.Contains(own.Node.Needs, o.ID) || slices.Contains(o.World.Snapshot.Layout.Lineage(own.ID), o.ID)
}
