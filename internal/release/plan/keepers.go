package plan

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
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Three things keep a leftover: another app may want it, it holds others' things, or a later app may still use it.

// keeper says why a leftover may not go yet, as the end of a sentence. It is zero where nothing keeps it.
type keeper struct {
	why         string
	needsPerson bool
	// until is when to look again, where no event will tell.
	until time.Time
	// taker is the app that wants it, if that is the reason.
	taker string
}

// site is an app that has leftovers, among the apps around it.
type site struct {
	*model.App
	watched *watchedApps
	// uncompared are the apps concerned that Argo CD has yet to compare with the commit.
	uncompared []*argoapi.Application
	// unsettled keeps every leftover, while it cannot be told who wants it.
	unsettled keeper
	// droppedBy is the release of its Dropping.
	droppedBy int64
	// later are the apps after it, and those that it manages.
	later graph.Set
}

func newSite(a *model.App, watched *watchedApps) site {
	layout := a.World.Snapshot.Layout
	s := site{App: a, watched: watched, later: layout.Deployed.Descendants(a.ID), droppedBy: a.Dropping().Release}
	for _, id := range layout.Family(a.ID) {
		s.later[id] = true
	}
	concerned := s.concerned()
	s.uncompared = slices.DeleteFunc(slices.Clone(concerned), func(app *argoapi.Application) bool {
		return app.HasError() || app.ComparedSince(s.Live) && !s.lagsBehindATaker(app)
	})
	s.unsettled = s.whyUnsettled(concerned)
	return s
}

// lagsBehindATaker reports an app that has yet to show a commit which may have moved a leftover on, from the app that was to take it.
func (s site) lagsBehindATaker(app *argoapi.Application) bool {
	return slices.ContainsFunc(s.Record.Claims, func(claim record.Claim) bool {
		taker := s.World.Snapshot.Apps[claim.By]
		return taker != nil && !taker.HasError() && app.MayLagBehind(taker)
	})
}

func (s site) keeperOf(leftover argoapi.ResourceRef) keeper {
	goingAlong := s.goingWith(leftover)
	kept := cmp.Or(s.wantedBy(leftover, goingAlong), s.unsettled, s.inUse(leftover, goingAlong), s.stillNamed(leftover))
	if kept.why != "" {
		return kept
	}
	if s.isInTheWay(leftover) {
		return keeper{}
	}
	kept = cmp.Or(s.usedLater(leftover, goingAlong), s.onceWanted(leftover))
	if kept.why != "" {
		kept.until = model.Earliest(kept.until, s.suspectsLeftoversAt())
	}
	return kept
}

// selected returns one of the AppGraph's own apps, or nil.
func (s site) selected(id string) *model.App {
	if other := s.World.Nodes[id]; other != nil && other.Record != nil {
		return other
	}
	return nil
}

func (s site) isLeaving(app *argoapi.Application) bool {
	return s.World.Snapshot.Layout.IsLeaving(app.ID()) || app.DeletionTimestamp != nil
}

// goingWith returns the apps that go with a leftover Application or ApplicationSet.
func (s site) goingWith(leftover argoapi.ResourceRef) (apps []*argoapi.Application) {
	for _, id := range s.World.Snapshot.Layout.Removals[leftover].Apps {
		if app := s.World.Snapshot.Apps[id]; app != nil {
			apps = append(apps, app)
		}
	}
	return apps
}

// outsidersRecheck is how often an app is looked at whose changes bring no round.
const outsidersRecheck = time.Second

// awaiting is for something that another app has yet to do. Nothing vouches for one that is not the AppGraph's, so that wait turns into a stall.
func (s site) awaiting(other *argoapi.Application, why, remedy string) keeper {
	if s.selected(other.ID()) != nil {
		return keeper{why: why}
	}
	if s.World.Snapshot.OthersRecord(other.ID()) != nil {
		// A sync by hand would go past that AppGraph's order and gates.
		remedy = "`syncdag why " + other.ID() + "` shows what that waits for"
	}
	if s.World.Now.Sub(s.Notes.ProgressedAt) < model.RefreshTimeout {
		return keeper{why: why, until: s.World.Now.Add(outsidersRecheck)}
	}
	return keeper{why: why + "; " + remedy, needsPerson: true, until: s.World.Now.Add(10 * outsidersRecheck)}
}

// concerned are the apps that the commit may have given a leftover to, or that may make such an app.
func (s site) concerned() []*argoapi.Application {
	apps := slices.Concat(s.watched.around(s.Live), s.watched.parents)
	for _, leftover := range s.Live.Leftovers() {
		for _, going := range s.goingWith(leftover) {
			apps = append(apps, s.watched.around(going)...)
		}
	}
	seen := map[*argoapi.Application]bool{}
	return slices.DeleteFunc(apps, func(app *argoapi.Application) bool {
		isRepeat := seen[app]
		seen[app] = true
		return isRepeat || app.ID() == s.ID || s.isLeaving(app) || app.SkipsReconcile() || s.isLatecomer(app)
	})
}

// isLatecomer reports an app that the commit has not made: it came well after the sync, and from no parent or order.
// Where such apps keep coming, as for previews, some would always be waiting to be compared.
func (s site) isLatecomer(app *argoapi.Application) bool {
	const sameChange = 30 * time.Second
	last := s.Live.LastOperation()
	cameLate := last != nil && last.StartedAt != nil && app.CreationTimestamp.Sub(last.StartedAt.Time) > sameChange
	isItsParent := func(parent *argoapi.Application) bool { return slices.Contains(parent.Children(), app.ID()) }
	return cameLate && s.World.Nodes[app.ID()] == nil && !slices.ContainsFunc(s.watched.parents, isItsParent)
}

func (s site) whyUnsettled(concerned []*argoapi.Application) keeper {
	if len(s.uncompared) > 0 {
		id := s.uncompared[0].ID()
		return s.awaiting(s.uncompared[0], "until Argo CD has compared "+id+", which may want it", "`argocd app get "+id+"` shows what it waits for")
	}
	for _, app := range concerned {
		own := s.selected(app.ID())
		if own != nil && !own.Node.Skipped && app.HasError() && app.SharesRepository(s.Live) {
			return keeper{why: "until " + own.ID + " can be compared, as it may want it"}
		}
		if s.isAboutToMakeApps(app) {
			return s.awaiting(app, "until "+app.ID()+" has applied its apps, which may want it", "`argocd app sync "+app.ID()+"` does that")
		}
	}
	return keeper{}
}

func (s site) isAboutToMakeApps(parent *argoapi.Application) bool {
	own := s.selected(parent.ID())
	if own != nil && own.Node.PendingSet != "" {
		return true
	}
	changed, _ := parent.Differing()
	return slices.ContainsFunc(changed, func(r argoapi.ResourceRef) bool {
		child := s.World.Snapshot.Apps[r.App()]
		if own == nil {
			return r.App() != "" && child == nil && parent.AutoSyncs() && !isKeptBack(s.World.Snapshot.OthersRecord(parent.ID()))
		}
		mayBeNear := child == nil || argoapi.MayBeOneCluster(child.Spec.Destination.Cluster(), s.Live.Spec.Destination.Cluster())
		return r.MakesApps() && mayBeNear && !own.AtRest() && !own.Node.Skipped
	})
}

// isKeptBack reports an app of another AppGraph that will not be synced soon.
func isKeptBack(rec *v1alpha1.AppStatus) bool {
	if rec == nil {
		return false
	}
	isOnItsWay := rec.State == v1alpha1.StateReleased || rec.State == v1alpha1.StateDue || rec.State == v1alpha1.StateRunning
	return !isOnItsWay || rec.Gate != "" || rec.Gated && rec.WaitsFor != ""
}

// wantedBy finds an app that has the leftover in its sources, or a resource of an app that goes with it.
func (s site) wantedBy(leftover argoapi.ResourceRef, goingAlong []*argoapi.Application) keeper {
	untilTakenOver := func(taker *argoapi.Application) keeper {
		kept := s.awaiting(taker, "until "+taker.ID()+" has taken it over", "`argocd app sync "+taker.ID()+"` does that")
		kept.taker = taker.ID()
		return kept
	}
	for _, other := range s.watched.around(s.Live) {
		// One that refuses a shared resource cannot take it over.
		if other.ID() != s.ID && other.Wants(leftover) && !other.RefusesShared() && !s.isLeaving(other) {
			return untilTakenOver(other)
		}
	}
	for _, going := range goingAlong {
		isOfGoing := func(shared argoapi.Shared) bool { return shared.IsCompared && shared.Owner == going.ID() }
		for _, other := range s.watched.around(going) {
			if slices.ContainsFunc(other.SharedResources(), isOfGoing) && !other.RefusesShared() && !s.isLeaving(other) {
				return untilTakenOver(other)
			}
		}
	}
	return keeper{}
}

// onceWanted keeps a leftover for an app that may yet be synced to the commit which gave it that. Argo CD shows only what it wants at the newest.
func (s site) onceWanted(leftover argoapi.ResourceRef) keeper {
	for _, claim := range s.Record.Claims {
		if taker := s.selected(claim.By); claim.Leftover == leftover && taker != nil && !taker.Node.Skipped && !atRest(taker) {
			return keeper{why: "until " + taker.ID + " is released"}
		}
	}
	return keeper{}
}

// inUse keeps a Namespace or a CRD that holds another app's things, and an app that would take such a one with it.
func (s site) inUse(leftover argoapi.ResourceRef, goingAlong []*argoapi.Application) keeper {
	kept := s.holdsThingsOf(leftover, s.Live, func(*argoapi.Application) bool { return false })
	for _, going := range goingAlong {
		for _, resource := range going.Status.Resources {
			if going.DeletesResources() {
				// Among apps that leave, the order decides.
				kept = cmp.Or(kept, s.holdsThingsOf(resource.ResourceRef, going, s.isLeaving))
			}
		}
	}
	return kept
}

func (s site) holdsThingsOf(holder argoapi.ResourceRef, owner *argoapi.Application, ignores func(*argoapi.Application) bool) keeper {
	if !holder.HoldsOthers() || holder.MakesApps() {
		return keeper{}
	}
	for _, user := range s.watched.around(owner) {
		isOwner := user.ID() == owner.ID()
		isHeld := func(r argoapi.Resource) bool { return holder.Holds(r.ResourceRef) && (!isOwner || !r.RequiresPruning) }
		if ignores(user) || !slices.ContainsFunc(user.Status.Resources, isHeld) && (isOwner || !user.DeploysInto(holder)) {
			continue
		}
		kept := keeper{why: fmt.Sprintf("while %s uses %s", user.ID(), holder), until: s.World.Now.Add(10 * outsidersRecheck)}
		if own := s.selected(user.ID()); !s.isLeaving(user) && (own == nil || atRest(own) && !prunesPlainLeftovers(own)) {
			kept.needsPerson = true
			kept.why += fmt.Sprintf("; add that to its sources, or keep it outside git with `kubectl annotate %s %s argocd.argoproj.io/tracking-id-`", strings.ToLower(holder.Kind), holder.Name)
		}
		return kept
	}
	return keeper{}
}

// stillNamed keeps an app that others name as their dependency.
func (s site) stillNamed(leftover argoapi.ResourceRef) keeper {
	w := s.World
	removal := w.Snapshot.Layout.Removals[leftover]
	insisted := slices.ContainsFunc(removal.Apps, func(id string) bool { return w.Rules.Names(w.Spec().PruneAnyway, id) })
	if removal.NeededBy == nil || insisted {
		return keeper{}
	}
	_, name := argoapi.SplitID(removal.Apps[0])
	isUnreleased := func(id string) bool { return s.selected(id) != nil && !atRest(s.selected(id)) }
	return keeper{
		why:         fmt.Sprintf("for %s, which still depends on it; remove that dependency, or add %s to the AppGraph's spec.pruneAnyway", ordering.Some(removal.NeededBy), name),
		needsPerson: !slices.ContainsFunc(removal.NeededBy, isUnreleased),
	}
}

// isInTheWay asks for evidence against the leftover itself.
func (s site) isInTheWay(leftover argoapi.ResourceRef) bool {
	if colliding, _ := s.Collides(); len(colliding) > 0 {
		return slices.Contains(colliding, leftover)
	}
	refusesIt := func(other *argoapi.Application) bool { return other.Wants(leftover) && other.RefusesShared() }
	if slices.ContainsFunc(s.watched.around(s.Live), refusesIt) {
		return true
	}
	return s.isUnhealthyAsBefore() && s.suspectsLeftoversAt().IsZero() && !leftover.HasNoHealth()
}

// isUnhealthyAsBefore reports a health that the sync has not changed. Leftovers count in that, and are all that it left alone.
func (s site) isUnhealthyAsBefore() bool {
	rec, health := s.Record, s.Live.Status.Health.Status
	isUnready := rec.Attempt.At(record.Verifying) || rec.Attempt == nil && rec.Failure != nil
	return isUnready && health == rec.HealthBefore && health != argoapi.Healthy && health != argoapi.Missing
}

// suspectsLeftoversAt is when that will have lasted too long to be from before the sync. It is zero once it has.
func (s site) suspectsLeftoversAt() time.Time {
	at := s.Notes.ProgressedAt.Add(s.Node.Policy.Grace.Or(v1alpha1.DefaultGrace) / 2)
	if !s.isUnhealthyAsBefore() || !at.After(s.World.Now) {
		return time.Time{}
	}
	return at
}

// usedLater keeps a leftover for the apps that come after it, in the old order or the new.
func (s site) usedLater(leftover argoapi.ResourceRef, goingAlong []*argoapi.Application) keeper {
	if s.Record.Attempt.At(record.Starting) || leftover.MayHoldData() && !atRest(s.App) {
		return keeper{why: "until it is released"}
	}
	for _, id := range s.usersOf(leftover, goingAlong).Sorted() {
		app, own := s.World.Snapshot.Apps[id], s.selected(id)
		switch {
		case app == nil || id == s.ID || slices.Contains(goingAlong, app) || own != nil && own.Node.Skipped:
		case s.isLeaving(app):
			return keeper{why: "until " + id + " is gone"}
		case own != nil && !atRest(own) && !s.isPastTheDrop(own):
			return keeper{why: "until " + id + " is released"}
		case own != nil && prunesPlainLeftovers(own):
			return keeper{why: "until " + id + " has pruned its own"}
		}
	}
	return keeper{}
}

// isPastTheDrop reports an app that has passed a release without the leftovers, whatever newer one it waits for.
func (s site) isPastTheDrop(other *model.App) bool {
	return s.droppedBy != 0 && vouched(other).Newest() >= s.droppedBy
}

// prunesPlainLeftovers leaves out those that hold others' things, as they may be waiting for an earlier app.
func prunesPlainLeftovers(a *model.App) bool {
	return a.Record.PruneOwed && slices.ContainsFunc(unpruned(a), func(r argoapi.ResourceRef) bool { return !r.HoldsOthers() })
}

func (s site) usersOf(leftover argoapi.ResourceRef, goingAlong []*argoapi.Application) graph.Set {
	layout := s.World.Snapshot.Layout
	providers, users := []string{s.ID}, graph.Set{}
	if leftover.MakesApps() {
		providers = layout.Removals[leftover].Apps
		users = layout.Deployed.Descendants(providers...)
	}
	near := s.watched.around(s.Live)
	for _, going := range goingAlong {
		near = append(near, s.watched.around(going)...)
	}
	for _, app := range near {
		if s.hasDropped(app.ID(), providers) || !leftover.MakesApps() && s.later[app.ID()] && s.mayUse(app, leftover) {
			users[app.ID()] = true
		}
	}
	return users
}

// hasDropped reports an app that used to depend on one of some apps, unless that edge has been turned round.
func (s site) hasDropped(id string, providers []string) bool {
	own := s.selected(id)
	return own != nil && slices.ContainsFunc(own.Record.Dropped, func(former string) bool {
		return slices.Contains(providers, former) && !s.World.Snapshot.Layout.Deployed.Descendants(id)[former]
	})
}

// mayUse is for a later app on the same cluster.
func (s site) mayUse(app *argoapi.Application, leftover argoapi.ResourceRef) bool {
	own := s.selected(app.ID())
	if own == nil || leftover.Namespace == "" || leftover.Namespace == app.Spec.Destination.Namespace {
		return true
	}
	return slices.Contains(own.Node.Needs, s.ID) || slices.Contains(s.World.Snapshot.Layout.Lineage(own.ID), s.ID)
}
