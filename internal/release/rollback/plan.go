package rollback

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/prune"
	"github.com/syncdag/syncdag/internal/release/record"
)

// wish is what a person or a policy wants undone.
type wish struct {
	covers func(*model.App) bool
	// named are the apps that a person has asked for by name.
	named []string
	// It undoes the releases after to, up to through. An app that only later ones have changed stays.
	to, through int64
	allAtOnce   bool
}

// plan is what a wish comes to.
type plan struct {
	wish
	// steps have each app before those that it comes after.
	steps []step
	// keptOut have yet to get what is undone, and nothing else would keep it from them.
	keptOut []*model.App
	// left have changed, or may have, and stay as they are.
	left []leftApp
}

// step is the rollback of one app.
type step struct {
	app    *model.App
	target record.Target
	// past ends with what the app returns to, as what is undone is never returned to.
	past []record.Replaced
	// undoes are the releases that have deployed what it loses, and added is what it may prune.
	undoes record.Releases
	added  []argoapi.ResourceRef
}

type leftApp struct {
	app *model.App
	// why is a clause about it.
	why string
}

func planFor(w *model.World, wish wish) plan {
	p, barriers, isWantedElsewhere := plan{wish: wish}, barriersOf(w), prune.WantedElsewhere(w)
	for _, a := range slices.Backward(w.Apps) {
		if !wish.covers(a) {
			continue
		}
		s := wish.stepOf(a)
		switch why := wish.whyLeft(s, barriers[a]); {
		case why != "":
			p.left = append(p.left, leftApp{a, why})
		case s.target.Known():
			s.added = slices.DeleteFunc(s.additions(), func(r argoapi.ResourceRef) bool { return isWantedElsewhere(a, r) })
			p.steps = append(p.steps, s)
		}
	}
	p.keptOut = p.appsToKeepOut(w)
	return p
}

// stepOf has no target for an app to which those releases have deployed nothing else.
func (wish wish) stepOf(a *model.App) step {
	past := a.Past()
	i := slices.IndexFunc(past, func(replaced record.Replaced) bool { return replaced.Until > wish.to })
	if i < 0 || past[i].FirstChange() > wish.through {
		return step{app: a}
	}
	s := step{app: a, target: targetAt(a, past[i], wish.to), past: slices.Clone(past[:i+1]), undoes: record.Releases{past[i].Until}}
	for _, later := range past[i+1:] {
		s.past[i].TakenOver = slices.Concat(s.past[i].TakenOver, later.TakenOver)
		s.undoes = s.undoes.With(later.Until)
	}
	return s
}

// targetAt keeps an app with hooks from a later commit than the release's, which could have a migration that it never had.
func targetAt(a *model.App, replaced record.Replaced, release int64) record.Target {
	if mayBeLater := release < replaced.Until-1; mayBeLater && a.Record.HooksRanAt != nil && replaced.First.Known() {
		return replaced.First
	}
	return replaced.Target
}

// additions are the app's resources that hold no data, and that it neither had at the target nor has taken over since.
func (s step) additions() (added []argoapi.ResourceRef) {
	if !s.app.Prunes() {
		return nil
	}
	then := s.past[len(s.past)-1]
	for _, resource := range s.app.Live.Status.Resources {
		existed := slices.Contains(then.Stateless, resource.Key()) || slices.Contains(then.TakenOver, resource.ResourceRef)
		if !existed && !resource.Hook && !resource.MayHoldData() {
			added = append(added, resource.ResourceRef)
		}
	}
	return added
}

// whyLeft returns "" for an app that is rolled back, and for one that is known not to have changed.
func (wish wish) whyLeft(s step, barrier *model.App) string {
	a, rec := s.app, s.app.Record
	beginsAnew := rec.Rollback == v1alpha1.RollbackFailed || wish.allAtOnce && a.IsUndoing() && rec.Attempt == nil
	switch {
	case rec.IsPinned() || rec.RolledBack && (!s.target.Known() || rec.Undo.Equal(s.target) && !beginsAnew):
		return "is rolled back already"
	case knownFrom(a) > wish.to:
		return "has no earlier release on record"
	case !s.target.Known() && rec.LastingDifference != "" && a.Live.Differs(false) && rec.Deployed > wish.to:
		return "always differs from git, which could hide a change; `--revision` rolls it back"
	case !s.target.Known():
		return ""
	case makesApps(a) && !slices.Contains(wish.named, a.ID):
		// Its rollback would give its children other specs, and those are pinned in each child's own.
		return "is a parent, and so is rolled back only by `--app " + a.ID + "`"
	case barrier == a:
		return "is a barrier"
	case barrier != nil:
		return "comes before the barrier " + barrier.ID
	case a.SyncedByOthers():
		return "is automated and not held, so Argo CD would undo a rollback"
	case a.WithSpec(s.target.Spec) == nil:
		return "has had more than its sources changed, or those of the time are not known"
	}
	return ""
}

func makesApps(a *model.App) bool { return a.Live.Children() != nil || a.Live.Sets() != nil }

// knownFrom is the oldest release that the app could return to.
func knownFrom(a *model.App) int64 {
	rec := a.Record
	switch {
	case a.Live.NeverSynced():
		return 0
	case rec.Unverified && !rec.RolledBack && rec.Spec == "":
		return max(rec.Deployed, rec.KnownFrom)
	}
	return rec.KnownFrom
}

// barriersOf returns, for each barrier and each app before one, that barrier. One ring needs nothing of another.
func barriersOf(w *model.World) map[*model.App]*model.App {
	barriers := map[*model.App]*model.App{}
	for _, a := range slices.Backward(w.Sorted) {
		if a.Record != nil && ptr.Deref(a.Node.Policy.Barrier, false) {
			barriers[a] = a
		}
		if isRingsJoin := a.Ring != nil && a.Cluster == nil; isRingsJoin || barriers[a] == nil {
			continue
		}
		for _, before := range a.Before {
			barriers[before] = cmp.Or(barriers[before], barriers[a])
		}
	}
	return barriers
}

// undoes are the releases that have deployed what the apps lose.
func (p plan) undoes() (releases record.Releases) {
	for _, s := range p.steps {
		for _, release := range s.undoes {
			releases = releases.With(release)
		}
	}
	return releases
}

// appsToKeepOut leaves out those that come after an app which is rolled back, or are in a ring with one. They wait for that.
func (p plan) appsToKeepOut(w *model.World) (apps []*model.App) {
	last := min(p.undoes().Newest(), p.through)
	waits, stoppedRings := map[*model.App]bool{}, map[*model.Ring]bool{}
	stop := func(a *model.App) {
		waits[a] = true
		stoppedRings[a.Ring] = a.Ring != nil
	}
	for _, s := range p.steps {
		stop(s.app)
	}
	for _, a := range w.Sorted {
		waits[a] = waits[a] || stoppedRings[a.Ring] || slices.ContainsFunc(a.Before, func(before *model.App) bool { return waits[before] })
		if !waits[a] && a.Record != nil && p.covers(a) && p.awaitsChange(a, last) {
			apps = append(apps, a)
			stop(a)
		}
	}
	return apps
}

// awaitsChange reports an app that is as it was released, and differs from one of the undone releases up to the last.
func (wish wish) awaitsChange(a *model.App, last int64) bool {
	rec := a.Record
	differs := wish.to < rec.DiffersFrom && rec.DiffersFrom <= last && a.Compared().Known() && a.Live.Differs(a.Prunes()) && !a.DiffersAsEver()
	return differs && rec.IsSound() && rec.Released().Known() && !makesApps(a) && !a.SyncedByOthers()
}

// releaseBeforeLastChange counts every change, also one that cannot be undone. Or else a good release would be undone in its place.
func releaseBeforeLastChange(w *model.World, covers func(*model.App) bool) int64 {
	apps := slices.DeleteFunc(slices.Clone(w.Apps), func(a *model.App) bool { return !covers(a) })
	return max(beforeLastCommit(apps), beforeLastNewApp(apps))
}

// beforeLastChangeOfDeparted is for the apps that have left with no successor. A rollback cannot reach them, and must not take an earlier release for theirs.
func beforeLastChangeOfDeparted(w *model.World) (to int64) {
	for _, departure := range w.Ledger.Departures {
		if last := len(departure.Past) - 1; last >= 0 && departure.Successor == "" {
			to = max(to, departure.Past[last].Until-1)
		}
	}
	return to
}

// beforeLastCommit takes two releases for one where they have deployed the same commit, as when a cluster joins while prod waits.
func beforeLastCommit(apps []*model.App) (to int64) {
	byLatestChange := func(x, y *model.App) int { return cmp.Compare(beforeLastChange(y), beforeLastChange(x)) }
	undone := graph.Set{}
	// otherChange is the newest release that has given one of the undone apps an earlier commit.
	var otherChange int64
	for i, a := range slices.SortedStableFunc(slices.Values(apps), byLatestChange) {
		before, commit := beforeLastChange(a), commitOfLastChange(a)
		isSameCommit := commit != "" && undone[commit] && before >= otherChange
		if isSameRelease := i == 0 || before == to; !isSameRelease && !isSameCommit {
			break
		}
		to, undone[commit] = before, true
		if past := a.Past(); len(past) > 1 {
			otherChange = max(otherChange, past[len(past)-2].Until)
		}
	}
	return to
}

// commitOfLastChange is "" where that was a change of its spec.
func commitOfLastChange(a *model.App) string {
	past, deployed := a.Past(), firstWithDeployed(a)
	if len(past) == 0 || past[len(past)-1].Spec != deployed.Spec || a.Record.RolledBack {
		return ""
	}
	return argoapi.Hash(slices.Concat(a.Notes.Branches, deployed.Revisions)...)
}

// beforeLastNewApp leaves out an add-on that is new to one cluster only: that cluster has joined.
func beforeLastNewApp(apps []*model.App) (to int64) {
	firstKnown := map[string]int64{}
	for _, a := range apps {
		kind := cmp.Or(a.Node.AddOn, a.ID)
		if first, isSeen := firstKnown[kind]; !isSeen || knownFrom(a) < first {
			firstKnown[kind] = knownFrom(a)
		}
	}
	for _, first := range firstKnown {
		to = max(to, first-1)
	}
	return to
}

// beforeLastChange goes back to what a ring has passed, where that was the last to change and has not passed since.
func beforeLastChange(a *model.App) int64 {
	past := a.Past()
	if undo := a.Record.Undo; undo != nil && undo.KeptOut {
		return undo.To
	}
	if len(past) == 0 {
		return 0
	}
	last := past[len(past)-1]
	if makesApps(a) {
		// A README may have come between its change and its sync.
		return last.FirstChange() - 1
	}
	return notAboveStable(a, last.Until-1)
}

func notAboveStable(a *model.App, release int64) int64 {
	if a.Ring != nil && a.Ring.Record.Stable != 0 {
		return min(release, a.Ring.Record.Stable)
	}
	return release
}
