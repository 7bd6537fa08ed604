package departures

import (
	"slices"

	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// FindSuccessors comes once all records are open. isNew reports one that this round has started.
func FindSuccessors(w *model.World, isNew func(*model.App) bool) {
	var newcomers []*model.App
	for _, a := range w.Apps {
		if isNew(a) || a.Live.NeverSynced() && !a.Record.Attempt.Begun() {
			newcomers = append(newcomers, a)
		}
	}
	for _, departure := range w.Ledger.Departures {
		if departure.Successor != "" || v1alpha1.IsRing(departure.App) {
			continue
		}
		if a := successorAmong(newcomers, departure); a != nil {
			change(w, departure.App, func(d *record.Departure) { d.Successor = a.ID })
			if isBackAsItWas := departure.App == a.ID && !a.Live.NeverSynced(); isBackAsItWas && departure.Undo != nil && departure.Undo.Applied {
				// It stays where it is, with no second rollback.
				departure.Undo = nil
			}
			a.Record.Succeed(departure, w.Newest(), w.Status.Syncs)
			a.Record.ChangeDependencies(a.Place.Needs, departure.Dependencies, a.Node.Needs)
			dropGatesOfAnother(newcomers, departure)
			for _, other := range w.Apps {
				other.Record.FollowRename(departure.App, a.ID)
			}
		}
	}
	for _, a := range w.Apps {
		carryGatesOfOwners(a)
	}
	for _, a := range newcomers {
		followPredecessor(a)
	}
	for _, departure := range w.Ledger.Departures {
		for _, a := range newcomers {
			switch {
			case departure.Successor == a.ID:
				carry(a, departure.Gates, departure.App)
			case !v1alpha1.IsRing(departure.App) && maySucceed(a, departure):
				waitInItsPlace(a, departure)
			}
		}
	}
}

// dropGatesOfAnother is for the apps that were only guessed to be the successor. Each then takes again what is its own.
func dropGatesOfAnother(newcomers []*model.App, departure record.Departure) {
	for _, a := range newcomers {
		if carried := a.Record.Carried; carried != nil && carried.From == departure.App && !maySucceedBesideAnother(a, departure) {
			a.Record.ShedCarried(departure.Gates)
		}
	}
}

// maySucceedBesideAnother reports one of several that the app was split into.
func maySucceedBesideAnother(a *model.App, departure record.Departure) bool {
	return a.Identity.Workload == departure.Identity.Workload || takesResourcesOf(a, departure.App)
}

// successorAmong returns nil where none is known to be it, or several are as likely.
func successorAmong(newcomers []*model.App, departure record.Departure) *model.App {
	for _, isIt := range []func(*model.App) bool{
		func(a *model.App) bool { return a.ID == departure.App },
		func(a *model.App) bool {
			return !hasOwnWorkload(a) && takesResourcesOf(a, departure.App) && !succeedsAnother(a, departure)
		},
		func(a *model.App) bool { return a.Identity.Workload == departure.Identity.Workload },
	} {
		if found := slices.DeleteFunc(slices.Clone(newcomers), func(a *model.App) bool { return !isIt(a) }); len(found) == 1 {
			return found[0]
		}
	}
	return nil
}

// hasOwnWorkload reports an app that has been deployed, and is not back by a revert. It may only have been selected anew.
func hasOwnWorkload(a *model.App) bool { return !a.Live.NeverSynced() && indexOf(a.World, a.ID) < 0 }

func takesResourcesOf(a *model.App, owner string) bool {
	return slices.ContainsFunc(a.Live.SharedResources(), func(shared argoapi.Shared) bool { return shared.Owner == owner })
}

// maySucceed reports a new app that could be the same one under another name and path, or one of several that it was split into.
func maySucceed(a *model.App, departure record.Departure) bool {
	w, was := a.World, departure.Identity
	isRecent := w.Now.Sub(departure.At) < successorWithin || w.Snapshot.Layout.IsLeaving(departure.App)
	isNear := was.Family != "" && a.Place.Family == was.Family || a.Identity.Namespace == was.Namespace
	// A set makes its new apps just before it deletes the old ones.
	cameWithIt := a.Stored.Name == "" || departure.At.Sub(a.Live.CreationTimestamp.Time) < time.Minute
	isGuessed := departure.Successor == "" && isRecent && isNear && cameWithIt && !succeedsAnother(a, departure)
	return a.Live.NeverSynced() && (isGuessed || maySucceedBesideAnother(a, departure))
}

// succeedsAnother reports an app that has taken the place of another workload. To be given a resource too does not make it the app that has left.
func succeedsAnother(a *model.App, departure record.Departure) bool {
	// An app that left at rest and with no gates has no Identity, and nothing to escape.
	workload := departure.Identity.Workload
	return workload != "" && slices.ContainsFunc(a.World.Ledger.Departures, func(other record.Departure) bool {
		return other.Successor == a.ID && other.Identity.Workload != workload
	})
}

// waitInItsPlace keeps from a possible successor all that a person or a gate had kept from the app.
func waitInItsPlace(a *model.App, departure record.Departure) {
	carry(a, departure.Gates, departure.App)
	for _, other := range a.World.Ledger.Departures {
		if slices.Contains(departure.BarredBy, other.App) && !other.Open.IsOnlyOrder() {
			a.Record.Bar(other.App)
		}
	}
	if departure.Open == record.LeftRolledBack || departure.Open != "" && departure.Verdict != nil {
		a.Record.Bar(departure.App)
	}
}

// followPredecessor keeps an app from going back, where someone has synced its former Application since that left. No record tells how far that went.
func followPredecessor(a *model.App) {
	former, w := a.Predecessor(), a.World
	if former == nil {
		return
	}
	last, leftAt := former.LastOperation(), w.Ledger.Departures[indexOf(w, former.ID())].At
	if !last.Full() || last.Ours() || last.EndedBefore(metav1.NewTime(leftAt)) {
		return
	}
	a.Record.TakeNoneBefore(w.Newest())
	if attempt := a.Record.Attempt; attempt != nil && !attempt.Begun() && attempt.Action == record.Sync && attempt.Release < w.Newest() {
		attempts.Abandon(a, "takes the place of "+former.ID()+", which was synced by "+last.Initiator())
	}
}
