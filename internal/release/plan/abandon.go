package plan

import (
	"slices"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// These end an attempt that has no outcome yet.
var (
	askedAnew        = &guard.Reason{Format: "was asked for anew"}
	stuck            = &guard.Reason{Format: "was failing or stuck, and has the newer revision %[1]s"}
	specChanged      = &guard.Reason{Format: "has had its spec changed"}
	rolledBackLater  = &guard.Reason{Format: "is to be rolled back after %[1]s"}
	takenBack        = &guard.Reason{Format: "comes after an app that is no longer released"}
	needsGates       = &guard.Reason{Format: "may be changed by its sync after all"}
	needsNoGates     = &guard.Reason{Format: "cannot be changed by its sync any more"}
	noLongerPromoted = &guard.Reason{Format: "is in %[1]s, which no longer gives that release"}
	otherApproved    = &guard.Reason{Format: "gave way to %[1]s, which was approved"}
	reverted         = &guard.Reason{Format: "has had its change reverted"}
	newerRules       = &guard.Reason{Format: "has applied the AppGraph of a later commit"}
	nothingToSync    = &guard.Reason{Format: "has nothing to sync any more"}
	newerRevision    = &guard.Reason{Format: "has the newer revision %[1]s"}
)

// whyAbandon returns no block for an attempt that goes on.
func whyAbandon(a *model.App, choice *Choice) (why guard.Block, interrupts bool) {
	attempt := a.Record.Attempt
	switch {
	case a.Record.Asked != nil && !attempt.At(record.Syncing) && !a.IsUndoing():
		return askedAnew.With(), false
	case !attempt.Begun():
		return whyNotStart(a, choice), false
	case a.IsAtSoak() && a.HasOutgrownProbes():
		return specChanged.With(), false
	case choice.Next == nil || choice.Block.Blocks() || !MayInterrupt(a, choice.Next):
		return guard.Block{}, false
	}
	last := a.Live.LastOperation()
	isRetrying := attempt.At(record.Syncing) && last.AwaitsRetry()
	if last.HookRunning() && attempt.At(record.Syncing) || !isRetrying && a.World.Now.Before(StuckAt(a)) {
		return guard.Block{}, false
	}
	return stuck.With(argoapi.Short(choice.Next.Revisions)), true
}

// MayInterrupt reports whether a newer release could end the app's sync. What a person has approved, a hotfix and a rollback are left to finish.
func MayInterrupt(a *model.App, newer *record.Attempt) bool {
	attempt := a.Record.Attempt
	couldHelp := attempt.At(record.Syncing) || attempt.At(record.Verifying) && a.Live.Differs(a.Prunes())
	isPersons := attempt.Approved != "" || attempt.IgnoresDependencies || attempt.Action == record.RollBack
	return couldHelp && !newer.Equal(attempt.Target) && !isPersons && a.ApproveGate() < 0
}

// StuckAt is when the app's attempt will have made no progress for long enough.
func StuckAt(a *model.App) time.Time { return a.Notes.ProgressedAt.Add(a.StuckAfter()) }

// patience is how long an attempt that waits to start keeps its release, though there is a newer one.
const patience = 5 * time.Second

func whyNotStart(a *model.App, choice *Choice) guard.Block {
	attempt, next := a.Record.Attempt, choice.Next
	ordered := attempt.IsOrdered()
	byPerson := attempt.Approved != "" || attempt.Asked && !a.AwaitsPerson()
	switch offer := a.Granted(); {
	case choice.Block.Blocks():
		return choice.Block
	case a.WithSpec(attempt.Spec) == nil:
		return specChanged.With()
	case a.IsUndoing() && choice.UndoneAfter != nil:
		return rolledBackLater.With(choice.UndoneAfter.ID)
	case ordered && !choice.Available.Has(attempt.Release) && !mayGetItsReleaseBack(a, choice):
		return takenBack.With()
	case attempt.Ungated && !a.NeedsNoGate(attempt.Target):
		return needsGates.With()
	case ordered && a.Cluster != nil && !attempt.Ungated && !a.MayTake(attempt.Release):
		return noLongerPromoted.With(a.Ring.ID)
	case offer != nil && offer.Release != attempt.Release && !choice.Freeze.Blocks() && attempt.Action != record.RollBack && !attempt.IgnoresDependencies:
		return otherApproved.With(argoapi.Short(offer.Revisions))
	case attempt.IgnoresDependencies && a.AwaitsPerson() && choice.MayShipApproved && next != nil:
		return otherApproved.With(argoapi.Short(offer.Revisions))
	case byPerson || !ordered:
		return guard.Block{}
	case a.WouldUndoRules(attempt.Release):
		return newerRules.With()
	case a.Reverted(attempt.Target) && !a.Record.Passed.Has(attempt.Release):
		// In a release that it has passed, it only has hooks to run.
		return reverted.With()
	case attempt.At(record.AtGatesBefore) && a.IsShownToHave(attempt.Target):
		return nothingToSync.With()
	case attempt.At(record.AtGatesBefore) && a.Fresh() && a.NeedsNoGate(attempt.Target):
		return needsNoGates.With()
	case next == nil:
		return guard.Block{}
	}
	isFreeToSwitch := len(a.Node.Policy.Before) == 0 && !halted(a).Blocks() && !needsHooks(a) && attempt.Colliding == nil
	hasWaited := attempt.At(record.Starting) && isFreeToSwitch && a.World.Now.Sub(attempt.Since) > patience
	hasNewerPart := slices.ContainsFunc(a.UnusedParts(), func(part *model.Part) bool { return part.Run.Release > attempt.Release && part.TurnHasCome })
	// A gate that the engine has queued keeps its place there, or a stream of commits would starve it.
	hasNoEngine := a.AwaitsEngine() && a.Part().Run.Phase() == ""
	if (a.AwaitsPerson() || hasWaited || hasNoEngine) && (!next.Equal(attempt.Target) || hasNewerPart) {
		return newerRevision.With(argoapi.Short(next.Revisions))
	}
	return guard.Block{}
}

// mayGetItsReleaseBack reports that the apps before one may yet pass the release of its attempt, and that it has no other to take.
// None goes back to a release once it has passed a later one.
func mayGetItsReleaseBack(a *model.App, choice *Choice) bool {
	release := a.Record.Attempt.Release
	isPassedOver := choice.Available.Newest() > release
	hasAnother := choice.Next != nil && choice.Next.Release != release
	return !choice.Stuck && !a.UpstreamFailed && !isPassedOver && !hasAnother
}

// needsHooks reports an app for which a newer release would begin with a dependency's hooks again.
func needsHooks(a *model.App) bool {
	return slices.ContainsFunc(a.Node.Needs, func(id string) bool {
		need := a.World.Nodes[id]
		return need != nil && need.Record != nil && need.Record.HooksRanAt != nil
	})
}
