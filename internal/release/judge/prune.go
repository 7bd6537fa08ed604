package judge

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
)

// Things are removed in the reverse of the order. An app is synced without pruning, and what is
// left over goes in operations of its own, once nothing after the app can still be using it.

// Pruning is where an app's deferred prune stands.
type Pruning struct {
	// Next are the leftovers for a new operation. It starts once none of Unseen is left, which are the apps to refresh first.
	Next   []argoapi.ResourceRef
	Unseen []*model.App
	// Message is empty where nothing is left to prune. Stalled means that only a person can change it.
	Message string
	Stalled bool
	Wake    time.Time
}

// Prunings judges each app that owes a prune and is at rest.
func Prunings(w *model.World) map[*model.App]Pruning {
	prunings := map[*model.App]Pruning{}
	for _, a := range w.Apps {
		if a.Record.PruneOwed && atRest(a) {
			prunings[a] = judgePrune(a)
		}
	}
	return prunings
}

// atRest reports an app that has been released with all that Argo CD knows of, and has nothing under way but a prune.
func atRest(a *model.App) bool {
	last := a.Live.LastOperation()
	return a.AtRest() && !a.Busy() && (!last.InFlight() || last.Prune())
}

// unpruned are the app's leftovers, but for those that Prune=false is known to keep.
func unpruned(a *model.App) []argoapi.ResourceRef {
	return slices.DeleteFunc(a.Live.Leftovers(), a.Live.LastOperation().Spared)
}

func judgePrune(a *model.App) Pruning {
	last, leftovers := a.Live.LastOperation(), unpruned(a)
	switch obstacle := obstacleTo(a, intent{prunes: true}, counts{}); {
	case len(leftovers) == 0 || !a.Prunes() || a.SyncedByOthers():
		return Pruning{}
	case last.InFlight():
		return Pruning{Message: "is pruning: " + last.Cause()}
	case last.Prune() && last.Failed():
		return Pruning{Message: fmt.Sprintf("failed to prune; `%s` tries again: %s", a.RunCommand(), last.Cause()), Stalled: true}
	case a.Live.Emptied() && !a.Live.Automated().AllowEmpty:
		return Pruning{Message: "has no resources, so pruning would delete all of it; set automated.allowEmpty if that is meant", Stalled: true}
	case obstacle.State == v1alpha1.StateSuspended || obstacle.State == v1alpha1.StateDue:
		return Pruning{Message: fmt.Sprintf("prunes %s once it is resumed", leftovers[0])}
	case obstacle.Why != "":
		return Pruning{Message: fmt.Sprintf("has yet to prune %s, and %s", leftovers[0], obstacle.Why), Wake: obstacle.Until}
	}
	return judgeLeftovers(a, leftovers)
}

func judgeLeftovers(a *model.App, leftovers []argoapi.ResourceRef) (judged Pruning) {
	var asked, free []argoapi.ResourceRef
	if last := a.Live.LastOperation(); last.Prune() {
		asked = last.Operation.Sync.Resources
	}
	followers := followersOf(a)
	for _, leftover := range leftovers {
		if slices.Contains(asked, leftover) {
			continue
		}
		switch why, needsPerson := keeps(a, leftover, followers); {
		case why == "":
			free = append(free, leftover)
		case judged.Message == "" || needsPerson && !judged.Stalled:
			judged.Message, judged.Stalled = fmt.Sprintf("keeps %s %s", leftover, why), needsPerson
		}
	}
	if free == nil {
		judged.Message = cmp.Or(judged.Message, fmt.Sprintf("waits for %s to be deleted", leftovers[0]))
		return judged
	}
	// Each operation repeats the one before, whose record it replaces.
	stillThere := slices.DeleteFunc(a.Live.Leftovers(), func(r argoapi.ResourceRef) bool { return !slices.Contains(asked, r) })
	judged.Next, judged.Message = slices.Concat(stillThere, free), cmp.Or(judged.Message, "is about to prune "+free[0].String())
	for _, follower := range followers {
		if mayBeLagging := follower.Notes.Answered.At.Before(a.Notes.ShownSince); mayBeLagging && (a.SharesCluster(follower) || manages(a, follower)) {
			judged.Unseen = append(judged.Unseen, follower)
		}
	}
	if !a.Refreshed() {
		judged.Unseen = append(judged.Unseen, a)
	}
	return judged
}

func manages(parent, a *model.App) bool {
	return slices.Contains(a.World.Snapshot.Layout.Lineage(a.ID), parent.ID)
}

// followersOf returns the selected apps that come after the app, or that it manages.
func followersOf(a *model.App) (followers []*model.App) {
	layout := a.World.Snapshot.Layout
	after := layout.Graph.Descendants(a.ID)
	for _, id := range layout.Family(a.ID) {
		after[id] = true
	}
	for _, id := range after.Sorted() {
		if id != a.ID && layout.Selects(id) {
			followers = append(followers, a.World.Nodes[id])
		}
	}
	return followers
}

// keeps says why a leftover may not go yet, as the end of a sentence, or returns "".
func keeps(a *model.App, leftover argoapi.ResourceRef, followers []*model.App) (why string, needsPerson bool) {
	if taker := a.TakerOf(leftover); taker != nil {
		return "until " + taker.ID + " has taken it over", false
	}
	for _, follower := range followers {
		switch {
		case !mayUse(follower, leftover, a):
		case !atRest(follower):
			return "until " + follower.ID + " is released", false
		case follower.Record.PruneOwed && len(unpruned(follower)) > 0:
			return "until " + follower.ID + " has pruned its own", false
		}
	}
	return keepsApps(a.World, a.World.Snapshot.Layout.Removals[leftover])
}

// keepsApps is keeps for a leftover that is an Application or an ApplicationSet.
func keepsApps(w *model.World, removal ordering.Removal) (why string, needsPerson bool) {
	insisted := slices.ContainsFunc(removal.Apps, func(id string) bool { return w.Rules.Names(w.Spec().PruneAnyway, id) })
	if removal.NeededBy != nil && !insisted {
		_, name := argoapi.SplitID(removal.Apps[0])
		unreleased := func(id string) bool { return w.Snapshot.Layout.Selects(id) && !atRest(w.Nodes[id]) }
		why = fmt.Sprintf("for %s, which still depends on it; remove that dependency, or add %s to the AppGraph's spec.pruneAnyway", ordering.Some(removal.NeededBy), name)
		return why, !slices.ContainsFunc(removal.NeededBy, unreleased)
	}
	if removal.After != nil {
		return "until " + ordering.Some(removal.After) + " is gone", false
	}
	return "", false
}

// mayUse reports whether what an app has deployed could be relying on a resource of an app before it.
func mayUse(a *model.App, resource argoapi.ResourceRef, owner *model.App) bool {
	if resource.App() != "" || resource.Set() != "" {
		// Which apps need those is known, but a parent may have yet to apply a change to that.
		return manages(owner, a)
	}
	declared := slices.Contains(a.Node.Needs, owner.ID) || manages(owner, a)
	return owner.SharesCluster(a) && (declared || resource.Namespace == "" || resource.Namespace == a.Live.Spec.Destination.Namespace)
}

// DefersPrune says whether the sync of the app's attempt leaves its pruning for later. Where that is only a
// precaution, it gives way to what could keep the prune from ever coming: a leftover may be what makes the app fail.
func DefersPrune(a *model.App) bool {
	attempt, failure := a.Record.Attempt, a.Record.Failure
	// A later commit hides what the target leaves over.
	unknown := !attempt.Equal(a.Compared())
	switch wanted := a.Node.Policy.DeferPrune; {
	case !attempt.Filled && !a.Live.Automated().AllowEmpty:
		return true
	case wanted != nil && !*wanted:
		return false
	case a.PruneMustWait() || unknown && a.Node.Children != nil:
		return true
	}
	failedWithIt := failure != nil && !failure.Final && failure.Target == a.TryOf(attempt.Target)
	inTheWay := failedWithIt || a.Live.Status.Health.Status == argoapi.Degraded || a.World.Spec().Suspend
	return (unknown || a.Live.Leftovers() != nil) && !inTheWay && len(followersOf(a)) > 0
}
