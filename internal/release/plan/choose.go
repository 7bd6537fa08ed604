// Package plan is the second stage of a round: it says what each app is to do, and changes nothing.
//
// One rule moves everything: an app takes the newest release that all its ancestors have passed, and never one older than it has.
package plan

import (
	"cmp"
	"slices"

	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Choice is what is to become of one node.
type Choice struct {
	// Available are the releases that all before it have passed, and Verified those of them that it has passed too.
	Available, Verified record.Releases
	// Blocker is the nearest app before it that has yet to pass something. Stuck means that one of those needs a person or a commit.
	Blocker *model.App
	Stuck   bool
	// UndoneAfter is an app after it whose rollback has yet to end, and goes before its own.
	UndoneAfter *model.App
	// Obstacle is what keeps the app itself from any release.
	Obstacle Obstacle
	// Abandon says why its attempt must end. Interrupts means that the attempt's sync is failing or stuck.
	Abandon    string
	Interrupts bool
	// Next is the attempt that it would make now. IsReady means that only its cluster's turn can be lacking, and Begins that it may.
	Next            *record.Attempt
	IsReady, Begins bool
}

// Choices holds one for each node.
type Choices map[*model.App]*Choice

// Choose judges each node after all that come before it.
func Choose(w *model.World) Choices {
	choices, counts, undone := make(Choices, len(w.Sorted)), count(w), undoneAfter(w)
	for _, a := range w.Sorted {
		choice := &Choice{Available: w.Ledger.Live, UndoneAfter: undone[a]}
		for _, before := range a.Before {
			choice.Available = choice.Available.Where(choices[before].Verified.Has)
			if blocker, stuck := passesOn(before, choices[before]); choice.Blocker == nil || stuck && !choice.Stuck {
				choice.Blocker, choice.Stuck = blocker, stuck
			}
		}
		choice.Verified = choice.Available.Where(vouched(a).Has)
		switch {
		case a.Record != nil:
			choose(a, choice, counts)
		case a.Ring != nil:
			chooseAtRingJoin(a, choice, choices)
		}
		choices[a] = choice
	}
	return choices
}

// vouched returns the releases that the apps after a node may take, as far as that node goes.
func vouched(a *model.App) record.Releases {
	live, rec := a.World.Ledger.Live, a.Record
	switch {
	case isBroken(a):
		return nil
	case a.Node.Join != "" || a.OrdersNothing():
		return live
	case rec == nil && a.Refreshed() && awaitedParent(a) == nil:
		return live.Below(a.Notes.Answered.Release + 1)
	case rec == nil:
		return nil
	}
	return rec.Passed.Below(a.Confirmed(rec.Passed.Newest()) + 1)
}

// awaitedParent returns a selected parent that has yet to change an app outside the selection, unless it waits for that app itself.
func awaitedParent(outsider *model.App) *model.App {
	if outsider.Live == nil || outsider.OrdersNothing() {
		return nil
	}
	parent := outsider.UnappliedBy()
	if parent == nil || parent.Record == nil || outsider.World.Snapshot.Layout.Deployed.Descendants(outsider.ID)[parent.ID] {
		return nil
	}
	return parent
}

// isBroken reports a node that lets no release through, whatever it has passed.
func isBroken(a *model.App) bool {
	switch rec := a.Record; {
	case a.Node.Join != "":
		return a.Node.Fault != nil
	case a.OrdersNothing():
		return false
	case rec == nil:
		return a.NotReady() != ""
	case a.Node.Fault != nil || a.Node.PendingSet != "" || a.World.Snapshot.Contested[a.ID] != "":
		return true
	default:
		mayBeRollback := rec.OutOfBand && (!rec.OutOfBandSync.Forward || rec.OutOfBandSync.OtherSources) || rec.Attempt.Begun() && rec.Attempt.Action == record.RollBack
		return mayBeRollback || rec.RolledBack
	}
}

// passesOn returns the Blocker and Stuck that a node gives to those after it.
func passesOn(a *model.App, own *Choice) (blocker *model.App, stuck bool) {
	switch {
	case a.Node.Join != "" && a.Node.Fault != nil:
		return a.World.Nodes[a.Node.Fault.Apps[0]], true
	case a.Record == nil && isBroken(a):
		return a, true
	case a.Record == nil:
		return cmp.Or(awaitedParent(a), own.Blocker), own.Stuck
	case a.OrdersNothing():
		return own.Blocker, own.Stuck
	case !isBroken(a) && !a.Busy() && own.Obstacle.State != invalid:
		return own.Blocker, own.Stuck
	}
	standsStill := own.Obstacle.Why != "" || a.StaysFailed()
	return a, own.Stuck || standsStill && a.Record.Attempt == nil
}

func choose(a *model.App, choice *Choice, counts counts) {
	choice.Obstacle = obstacleTo(a, intentOf(a), counts)
	switch {
	case a.IsUndoing():
		choice.Next = undoAttempt(a, choice)
	case a.Cluster == nil:
		choice.Next = nextAttempt(a, choice.Available, counts)
	default:
		choice.Next = nextAttempt(a, choice.Available.Where(a.Cluster.MayTake), counts)
		if choice.Next == nil {
			choice.Next = nextAttempt(a, choice.Available.Where(a.NeedsNoRing), counts)
		}
	}
	if a.Record.Attempt != nil {
		choice.Abandon, choice.Interrupts = whyAbandon(a, choice)
		if choice.Abandon == "" {
			return
		}
	}
	isFree := !a.Record.OutOfBand && isIdle(a)
	choice.IsReady = choice.Next != nil && choice.Obstacle.Why == "" && isFree
	choice.Begins = choice.IsReady && (a.Cluster == nil || a.Cluster.HasItsTurn() || !choice.Next.IsOrdered())
}

// counts is what is known of the whole graph.
type counts struct {
	failures int
	// newestApp is when the last Application was created.
	newestApp int64
	// votes counts, for each group of siblings, the apps that have passed a release or are at it.
	votes map[string]map[int64]int
}

func count(w *model.World) counts {
	counts := counts{votes: map[string]map[int64]int{}}
	for _, a := range w.Apps {
		if a.Record.Failure != nil && !a.OrdersNothing() && !a.Record.LostCluster {
			counts.failures++
		}
		counts.newestApp = max(counts.newestApp, a.Live.CreationTimestamp.Unix())
		if a.Place.Siblings == "" {
			continue
		}
		if counts.votes[a.Place.Siblings] == nil {
			counts.votes[a.Place.Siblings] = map[int64]int{}
		}
		releases := slices.Clone(a.Record.Passed)
		if attempt := a.Record.Attempt; attempt != nil {
			releases = append(releases, attempt.Release)
		}
		for _, release := range releases {
			counts.votes[a.Place.Siblings][release]++
		}
	}
	return counts
}
