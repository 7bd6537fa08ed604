package plan

import (
	"slices"
	"time"

	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// RefreshTimes says when each app must next be refreshed, if at all. Only apps with work, and those before them, are:
// a commit that changes nothing costs no request, and a slow repository holds up only the apps that need it.
func RefreshTimes(w *model.World, choices Choices) map[*model.App]time.Time {
	times := map[*model.App]time.Time{}
	need := func(a *model.App, at time.Time) {
		if a.Live != nil && !at.IsZero() {
			times[a] = model.Earliest(times[a], at)
		}
	}
	var withWork, uncompared, withNews []*model.App
	for _, a := range w.Apps {
		need(a, a.PollAt)
		for _, owner := range a.UnaskedOwners() {
			need(owner, w.Now)
		}
		if manager := a.AwaitedManager(); manager != nil && !hasAnswered(manager) {
			need(manager, soonest(manager))
		}
		if AwaitsStatusAfterGates(a) || a.Record.OutOfBand && !a.Live.LastOperation().InFlight() && !hasAnswered(a) {
			need(a, soonest(a))
		}
		if awaitsNewOrder(a) {
			need(a, soonest(a))
		}
		if a.WasCorrected() {
			withWork = append(withWork, a)
			if !hasAnswered(a) {
				need(a, soonest(a))
			}
		}
		if !wantsRelease(a, choices[a]) {
			continue
		}
		withWork = append(withWork, a)
		if !a.WasComparedWith(w.Newest()) && !hasAnswered(a) {
			uncompared = append(uncompared, a)
			if a.Notes.Asked.At.IsZero() && !slices.Equal(a.RevisionsAt(w.Newest()), a.Revisions) {
				withNews = append(withNews, a)
			}
		}
	}
	if manager := w.Manager(); manager != nil && manager.HasNewRules() && !manager.Refreshed() && manager.IsIdle() {
		need(manager, w.Now)
	}
	for _, ring := range w.Rings {
		isOwed := ring.Record.Attempt != nil || ring.OwesGates(w.Newest()) && !ring.Halted || ring.Record.Passed == nil && ring.Promoted() == 0
		if isOwed && !model.Paused(*w.Spec()) {
			withWork = append(withWork, ring.Exit)
		}
	}
	// A release can be confirmed only until the next commit, and may pass a gate long after that.
	atGates := slices.DeleteFunc(slices.Clone(withWork), func(a *model.App) bool { return !model.HasGates(a.Node) })
	uncompared = append(uncompared, unconfirmed(w, append(upstream(w, withWork), atGates...))...)
	followers := followersOfScouts(w, uncompared)
	for _, a := range uncompared {
		if followers[a] {
			need(a, patienceEnds(a))
		} else {
			need(a, soonest(a))
		}
	}
	for _, a := range askedAhead(w, withNews) {
		need(a, w.Now)
	}
	for _, a := range Unsurveyed(w) {
		need(a, w.Now)
	}
	for _, a := range w.Sorted {
		need(a, recheckAt(a))
		for _, parent := range a.UnaskedParents() {
			need(parent, w.Now)
		}
	}
	return times
}

// awaitsNewOrder reports an app that has been synced since it lost a dependency. Only a refresh lets it forget the old order.
func awaitsNewOrder(a *model.App) bool {
	return a.Record.Dropped != nil && a.Record.Attempt.At(record.Verifying) && !a.Refreshed()
}

// wantsRelease reports an app with work that no person has set aside.
func wantsRelease(a *model.App, choice *Choice) bool {
	rec := a.Record
	if a.IsUndoing() {
		return false
	}
	if choice.Block.IsSetAside() || choice.Block.IsUnfit() || a.StaysFailed() {
		return false
	}
	if rec.Attempt.Begun() {
		return rec.DiffersFrom != 0 || rec.Asked != nil
	}
	return a.Busy()
}

// hasAnswered reports that another refresh could tell no more than the last one did.
func hasAnswered(a *model.App) bool {
	answered := a.Notes.Answered
	isOfNewest := a.Refreshed() && answered.Release >= a.World.Newest()
	if a.Error != "" {
		// The children of a parent go on without it only if it still cannot be rendered.
		return isOfNewest || !a.Live.CannotBeRendered() || len(a.World.Snapshot.Layout.Family(a.ID)) == 0
	}
	return isOfNewest && answered.Found.Equal(a.Compared())
}

// soonest keeps an app whose refreshes find nothing from being asked in a loop.
func soonest(a *model.App) time.Time {
	const pause = 2 * time.Second
	if answered := a.Notes.Answered; a.Refreshed() && !answered.Found.Known() {
		return answered.Ended.Add(pause)
	}
	return a.World.Now
}

// upstream returns all that some apps could be waiting for: their ancestors, their parents and their rings.
func upstream(w *model.World, apps []*model.App) []*model.App {
	seen := map[*model.App]bool{}
	for queue := slices.Clone(apps); len(queue) > 0; queue = queue[1:] {
		visit := func(next *model.App) {
			if next != nil && !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
		for _, before := range queue[0].Before {
			visit(before)
		}
		visit(w.Nodes[queue[0].Node.Parent])
		if ring := queue[0].Ring; ring != nil {
			visit(ring.Exit)
		}
	}
	if len(seen) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(w.Sorted), func(a *model.App) bool { return !seen[a] || a.Live == nil })
}

// unconfirmed returns those of some apps that cannot vouch for the newest release without a refresh. One refresh confirms a whole branch.
func unconfirmed(w *model.World, apps []*model.App) (stale []*model.App) {
	newest, asked := w.Newest(), map[string]bool{}
	for _, a := range apps {
		if refresh := a.Notes.Asked; !refresh.At.IsZero() && refresh.Release >= newest && w.Now.Sub(refresh.At) < maxQueueTime {
			for _, branch := range a.Notes.Branches {
				asked[branch] = true
			}
		}
	}
	isOpen := func(branch string) bool {
		return !asked[branch] && w.Ledger.CommitAt(branch, newest).Confirmed < newest
	}
	for _, a := range apps {
		needsNoStatus := a.Record != nil && (a.WasComparedWith(newest) || isAboutToBeCompared(a))
		if hasAnswered(a) || needsNoStatus && !slices.ContainsFunc(a.Notes.Branches, isOpen) {
			continue
		}
		stale = append(stale, a)
		for _, branch := range a.Notes.Branches {
			asked[branch] = asked[branch] || a.Record != nil && a.Notes.Asked.At.IsZero() && !a.Live.SkipsReconcile()
		}
	}
	return stale
}

// isAboutToBeCompared reports a sync, after which Argo CD refreshes the app by itself. Its attempt asks if that is not enough.
func isAboutToBeCompared(a *model.App) bool {
	attempt := a.Record.Attempt
	return attempt.At(record.Syncing) || attempt.At(record.Verifying) && !a.Fresh()
}

// Unsurveyed returns the apps that must be refreshed before the request under way is answered.
func Unsurveyed(w *model.World) []*model.App {
	if w.Request == nil {
		return nil
	}
	asked := slices.DeleteFunc(slices.Clone(w.Apps), func(a *model.App) bool { return !w.Asks(a.ID) })
	if !w.Request.IgnoreDependencies {
		asked = append(asked, upstream(w, asked)...)
	}
	return slices.DeleteFunc(asked, func(a *model.App) bool {
		return !a.Notes.Answered.At.Before(w.RequestSeen) || a.Live.SkipsReconcile() || w.Now.Sub(w.RequestSeen) >= model.RefreshTimeout
	})
}

// recheckAt has an app with an error refreshed at pauses of a fifth of the time that it has had it. Argo CD keeps
// an error until it next looks at the app, which is minutes after an outage has ended.
func recheckAt(a *model.App) time.Time {
	const shortest, argoCDsOwn = 2 * time.Second, 3 * time.Minute
	since, last := a.Notes.ErrorSince, a.Notes.Answered.Ended
	if a.Record == nil && a.Live != nil && since.IsZero() && a.Live.HealthMayBeStale() && !last.IsZero() {
		return last.Add(5 * time.Second)
	}
	if last.Before(since) {
		last = since
	}
	if pause := max(last.Sub(since)/5, shortest); !since.IsZero() && pause <= argoCDsOwn {
		return last.Add(pause)
	}
	return time.Time{}
}

// GivesUpAt is when the app's refresh under way counts as lost, or zero.
func GivesUpAt(a *model.App) time.Time {
	if at := a.Notes.Asked.At.Add(model.RefreshTimeout); at.After(a.World.Now) {
		return at
	}
	return time.Time{}
}
