package plan

import (
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/release/model"
)

// Each refresh is a request to git. Where thirty apps show a commit that no release has, one refresh is enough to cut
// that release, and all thirty have then been compared with it. The app that is asked is the scout of the others.

// patienceEnds is when an app is refreshed itself, so that a scout which gets no answer holds up nobody.
func patienceEnds(a *model.App) time.Time {
	const patience = 10 * time.Second
	return a.Notes.ShownSince.Add(patience)
}

// sighting identifies what an app shows of its branches.
func sighting(a *model.App, revisions []string) string {
	return strings.Join(slices.Concat(a.Notes.Branches, revisions), " ")
}

// followersOfScouts returns those of some apps that another's refresh is to answer for.
func followersOfScouts(w *model.World, apps []*model.App) map[*model.App]bool {
	apps = slices.DeleteFunc(slices.Clone(apps), func(a *model.App) bool { return !lacksOnlyARelease(a) })
	if len(apps) == 0 {
		return nil
	}
	scouts, outdated := scoutsAtWork(w)
	followers := map[*model.App]bool{}
	for _, a := range apps {
		shown := sighting(a, a.Revisions)
		switch scout := scouts[shown]; {
		case outdated[shown] || scout == a:
		case scout != nil:
			followers[a] = true
		case !a.Live.RefreshPending() && !a.Live.SkipsReconcile():
			scouts[shown] = a
		}
	}
	return followers
}

// lacksOnlyARelease reports an app that will count as compared once a release has the revisions that it shows.
func lacksOnlyARelease(a *model.App) bool {
	if a.Record == nil || !a.Compared().Known() || !a.Fresh() || needsOwnRefresh(a) {
		return false
	}
	isShown := func(release int64) bool { return slices.Equal(a.RevisionsAt(release), a.Revisions) }
	return !slices.ContainsFunc(a.World.Ledger.Live, isShown)
}

// needsOwnRefresh reports an app of which the refresh of another on its branches tells nothing.
func needsOwnRefresh(a *model.App) bool {
	if a.Record == nil {
		return true
	}
	hasNewSpec := a.Record.LastSpec().Hash != a.Spec
	return hasNewSpec || ptr.Deref(a.Node.Policy.HardRefresh, false) || a.Live.Spec.SourceHydrator != nil
}

// scoutsAtWork returns, by sighting, the apps that are being asked or whose finding is about to be cut.
// A sighting is outdated where a refresh has found something else.
func scoutsAtWork(w *model.World) (scouts map[string]*model.App, outdated graph.Set) {
	scouts, outdated = map[string]*model.App{}, graph.Set{}
	for _, a := range w.Apps {
		if asked := a.Notes.Asked; !asked.At.IsZero() {
			scouts[sighting(a, asked.Shown)] = a
		}
		if a.Uncut {
			scouts[sighting(a, a.Found())] = a
		}
		if answered := a.Notes.Answered; !slices.Equal(answered.Shown, a.Found()) {
			outdated[sighting(a, answered.Shown)] = true
		}
	}
	return scouts, outdated
}

// askedAhead returns the apps that would be asked once the news of some others is cut. Asking now saves a round trip.
func askedAhead(w *model.World, withNews []*model.App) (apps []*model.App) {
	if len(withNews) == 0 {
		return nil
	}
	first := withNews[0]
	known := first.RevisionsAt(w.Newest())
	isNews := func(revision string) bool {
		return slices.Contains(first.Revisions, revision) && !slices.Contains(known, revision)
	}
	covered := graph.SetOf(first.Notes.Branches...)
	isOpen := func(branch string) bool { return !covered[branch] }
	for _, a := range upstream(w, withNews) {
		if a.Error != "" || slices.Equal(a.Revisions, first.Revisions) {
			continue
		}
		mayLag := a.Live.SharesRepository(first.Live) && !slices.ContainsFunc(a.Revisions, isNews)
		isNeeded := mayLag || needsOwnRefresh(a) || slices.ContainsFunc(a.Notes.Branches, isOpen)
		if isNeeded && a.Notes.Answered.At.Before(first.Notes.ShownSince) {
			apps = append(apps, a)
		}
		for _, branch := range a.Notes.Branches {
			covered[branch] = covered[branch] || a.Record != nil
		}
	}
	return apps
}
