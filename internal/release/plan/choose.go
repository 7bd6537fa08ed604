// Package plan is the second stage of a round: it says what each app is to do, and changes nothing.
//
// One rule moves everything: an app takes the newest release that all its ancestors have passed, and never one older than it has.
package plan

import (
	"cmp"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/guard"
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
	// Block is what keeps the app itself from any release.
	Block guard.Block
	// Abandon says why its attempt must end. Interrupts means that the attempt's sync is failing or stuck.
	Abandon    guard.Block
	Interrupts bool
	// Next is the attempt that it would make now. IsReady means that only its cluster's turn can be lacking, and Begins that it may.
	Next            *record.Attempt
	IsReady, Begins bool
	// MayShipApproved means that nothing keeps the app from a release that has been approved.
	MayShipApproved bool
	// Freeze is the closed window in which it only asks for approval. Block is then zero.
	Freeze guard.Block
	// AwaitsProbe means that its gates begin once its difference is known to be no drift.
	AwaitsProbe bool
}

// Choices holds one for each node.
type Choices map[*model.App]*Choice

// Choose judges each node after all that come before it.
func Choose(w *model.World, g guard.Guard) Choices {
	choices, votes, undone := make(Choices, len(w.Sorted)), countVotes(w), undoneAfter(w)
	for _, a := range w.Sorted {
		choice := &Choice{Available: w.Ledger.Live, UndoneAfter: undone[a]}
		for _, before := range a.Before {
			choice.Available = choice.Available.Where(choices[before].Verified.Has)
			if blocker, stuck := passesOn(before, choices[before]); choice.Blocker == nil || stuck && !choice.Stuck {
				choice.Blocker, choice.Stuck = blocker, stuck
			}
		}
		choice.Verified = choice.Available.Where(a.Verified().Has)
		switch {
		case a.Record != nil:
			choice.Block = g.Check(a, guard.Wanted(a))
			choice.MayShipApproved = a.Granted() != nil && !g.Check(a, guard.Operation{Approved: true}).Blocks()
			choose(a, choice, votes)
		case a.Ring != nil:
			chooseAtRingJoin(a, choice, choices)
		}
		choices[a] = choice
	}
	for _, ring := range w.Rings {
		paceRollbacks(ring, choices)
	}
	for _, a := range w.Leaving {
		choices[a] = chooseDeletion(a)
	}
	for _, a := range w.Departing {
		choices[a] = &Choice{Block: g.Check(a, guard.Operation{Kind: guard.Heal})}
	}
	return choices
}

// passesOn returns the Blocker and Stuck that a node gives to those after it.
func passesOn(a *model.App, own *Choice) (blocker *model.App, stuck bool) {
	switch {
	case a.Node.Join != "" && a.Node.Fault != nil:
		return a.World.Nodes[a.Node.Fault.Apps[0]], true
	case a.Record == nil && a.IsBroken():
		return a, true
	case a.Record == nil:
		return cmp.Or(a.AwaitedParent(), own.Blocker), own.Stuck
	case a.OrdersNothing():
		return own.Blocker, own.Stuck
	case !a.IsBroken() && !a.Busy() && own.Block.State() != v1alpha1.StateInvalid:
		return own.Blocker, own.Stuck
	}
	standsStill := own.Block.Blocks() || a.StaysFailed()
	return a, own.Stuck || standsStill && a.Record.Attempt == nil
}

func choose(a *model.App, choice *Choice, votes votes) {
	switch {
	case a.IsUndoing():
		choice.Next = undoAttempt(a, choice)
	case a.Cluster == nil:
		choice.Next = nextAttempt(a, choice.Available, votes)
	default:
		choice.Next = nextAttempt(a, choice.Available.Where(a.MayTake), votes)
		if choice.Next == nil {
			choice.Next = nextAttempt(a, choice.Available.Where(a.NeedsNoRing), votes)
		}
	}
	if a.World.Spec().Suspend && outgrowsRequest(a, choice.Next) {
		choice.Block = guard.GraphSuspended.With()
	}
	askInFreeze(a, choice, votes)
	if a.Record.Attempt != nil {
		choice.Abandon, choice.Interrupts = whyAbandon(a, choice)
		if !choice.Abandon.Blocks() {
			return
		}
	}
	isFree := !a.Record.OutOfBand && a.IsIdle()
	choice.IsReady = choice.Next != nil && !choice.Block.Blocks() && isFree
	choice.AwaitsProbe = choice.Next.At(record.AtGatesBefore) && !RulesOutDriftUntil(a).IsZero()
	choice.Begins = choice.IsReady && !choice.AwaitsProbe && (a.Cluster == nil || a.Cluster.HasItsTurn() || !choice.Next.IsOrdered())
}

// askInFreeze lets an app go as far as its first approve gate while a window is closed. What is approved there waits as an offer.
func askInFreeze(a *model.App, choice *Choice, votes votes) {
	rec := a.Record
	if choice.Block.Reason != guard.WindowClosed || a.ApproveGate() < 0 || rec.Asked != nil || a.IsUndoing() || a.Barriers != nil {
		return
	}
	onlyAsks := func(attempt *record.Attempt) bool {
		isNewer := attempt != nil && (a.Granted() == nil || attempt.Release > a.Granted().Release)
		return isNewer && !attempt.Asked && attempt.At(record.AtGatesBefore) && attempt.Gate <= a.ApproveGate()
	}
	next := newestAttempt(a, choice.Available, votes)
	if !onlyAsks(next) || a.Cluster != nil && !a.MayTake(next.Release) {
		next = nil
	}
	if onlyAsks(cmp.Or(rec.Attempt, next)) {
		choice.Next, choice.Freeze, choice.Block = next, choice.Block, guard.Block{}
	}
}

// chooseDeletion begins its gates once its parent is ready to prune it.
func chooseDeletion(a *model.App) *Choice {
	rec, w := a.Record, a.World
	if rec.Attempt != nil {
		return &Choice{Available: record.Releases{rec.Attempt.Release}}
	}
	isDropping := func(parent *model.App) bool { return slices.Contains(parent.Live.Leftovers(), a.Removal.Leftover) }
	parent := slices.IndexFunc(w.Apps, isDropping)
	waits := rec.Failure != nil && (rec.Failure.Final || a.BackoffEnds().After(w.Now))
	if rec.Deletion != record.DeletionDue || waits || parent < 0 {
		return &Choice{}
	}
	target := record.Target{Revisions: w.Apps[parent].Revisions, Spec: a.Spec}
	next := &record.Attempt{Release: w.Newest(), Target: target, Action: record.Delete, Stage: record.AtGatesBefore, After: a.Place.AfterHash}
	return &Choice{Available: record.Releases{next.Release}, Next: next, Begins: true}
}

// votes counts, for each group of siblings, the apps that have passed a release or are at it.
type votes map[string]map[int64]int

func countVotes(w *model.World) votes {
	counted := votes{}
	for _, a := range w.Apps {
		if a.Place.Siblings == "" {
			continue
		}
		if counted[a.Place.Siblings] == nil {
			counted[a.Place.Siblings] = map[int64]int{}
		}
		releases := slices.Clone(a.Record.Passed)
		if attempt := a.Record.Attempt; attempt != nil {
			releases = append(releases, attempt.Release)
		}
		for _, release := range releases {
			counted[a.Place.Siblings][release]++
		}
	}
	return counted
}
