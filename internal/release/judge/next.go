package judge

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
)

// nextAttempt applies the rule. It returns nil where the app has nothing to take, or Argo CD has yet to show enough.
func nextAttempt(a *model.App, available model.Releases, counts counts) *model.Attempt {
	if asked := a.Record.Asked; asked != nil {
		return askedAttempt(a, asked, available)
	}
	if offer := a.Granted(); offer != nil {
		if !available.Has(offer.Release) || !a.Informed(offer.Release) {
			return nil
		}
		attempt := newAttempt(a, offer.Release, model.Target{Revisions: offer.Revisions, Spec: offer.Spec}, a.ApproveGate()+1)
		attempt.Approved, attempt.Filled = offer.Approved, attempt.Filled || offer.Prunes
		return attempt
	}
	if a.Pending() == "" {
		return nil
	}
	if available.Has(a.HooksFor) && a.Record.Passed.Has(a.HooksFor) && a.Record.Attempt == nil {
		attempt := newAttempt(a, a.HooksFor, a.TargetAt(a.HooksFor), 0)
		attempt.InVain = a.ResyncFrom() == nil
		return attempt
	}
	candidates := available.Where(func(release int64) bool { return hasWorkIn(a, release) })
	if len(candidates) == 0 {
		return nil
	}
	release := candidates.Newest()
	// Before a join, an app with gates takes what its siblings have passed, or they might never have a release in common.
	if votes := counts.votes[a.Place.Siblings]; a.ApproveGate() < 0 && a.Record.Failure == nil {
		release = slices.MaxFunc(candidates, func(x, y int64) int { return cmp.Or(votes[x]-votes[y], cmp.Compare(x, y)) })
	}
	if !a.Informed(release) {
		return nil
	}
	return newAttempt(a, release, a.TargetAt(release), 0)
}

// isAhead reports whether the app may take a release without going back.
func isAhead(a *model.App, release int64) bool {
	record := a.Record
	return release >= record.Deployed && release > record.Passed.Newest() && (record.Attempt == nil || release > record.Attempt.Release)
}

// hasWorkIn reports whether a release is known to hold something for the app that it has not tried.
func hasWorkIn(a *model.App, release int64) bool {
	record, target := a.Record, a.TargetAt(release)
	if !isAhead(a, release) || !target.Known() || a.WithSpec(target.Spec) == nil || a.Reverted(target) {
		return false
	}
	if failure := record.Failure; failure != nil {
		isNew := a.TryOf(target) != failure.Target && (release > failure.Release || !failure.Final && release == failure.Release)
		return isNew || release >= failure.Release && a.RetryIsDue()
	}
	return mayDifferIn(a, release)
}

// mayDifferIn keeps an app from being synced to an earlier release only because it was never compared with that one.
// It takes the later one instead, unless a gate or a ring may keep that from it.
func mayDifferIn(a *model.App, release int64) bool {
	record, dependency := a.Record, a.ResyncFrom()
	isKnownToDiffer := release >= min(record.DiffersFrom, a.World.Newest())
	cannotWait := a.Place.BehindGate && !a.TargetAt(release).Equal(a.Released())
	differs := record.DiffersFrom != 0 && (isKnownToDiffer || cannotWait)
	return differs || record.Unverified && record.Attempt == nil || dependency != nil && release >= dependency.Record.Deployed
}

func askedAttempt(a *model.App, asked *model.Asked, available model.Releases) (attempt *model.Attempt) {
	switch {
	case asked.RollBackTo != nil:
		attempt = rollback(a, asked.Release, asked.RollBackTo)
	case asked.IgnoresDependencies && a.Informed(asked.Release):
		release := a.OldestToTake()
		attempt = newAttempt(a, release, model.Target{Revisions: a.RevisionsAt(release), Spec: a.Spec}, 0)
	default:
		// The release that was asked for, unless those before the app have skipped it.
		first := slices.IndexFunc(available, func(release int64) bool {
			target := a.TargetAt(release)
			return release >= a.OldestToTake() && target.Known() && a.WithSpec(target.Spec) != nil
		})
		if first < 0 || !a.Informed(available[first]) {
			return nil
		}
		attempt = newAttempt(a, available[first], a.TargetAt(available[first]), 0)
	}
	if !attempt.Known() {
		return nil
	}
	attempt.Asked, attempt.IgnoresDependencies = true, asked.IgnoresDependencies
	attempt.Hotfix = asked.Hotfix
	return attempt
}

func rollback(a *model.App, release int64, revisions []string) *model.Attempt {
	return &model.Attempt{Release: release, Target: model.Target{Revisions: revisions, Spec: a.Spec}, Action: model.RollBack, Stage: model.Starting, After: a.Place.AfterHash}
}

// newAttempt begins after the gates that have been passed.
func newAttempt(a *model.App, release int64, target model.Target, gatesPassed int) *model.Attempt {
	return plannedAttempt(a, release, target, gatesPassed, a.SyncReason(target) != "")
}

// plannedAttempt has no gates before an app that it cannot change.
func plannedAttempt(a *model.App, release int64, target model.Target, gatesPassed int, syncs bool) *model.Attempt {
	attempt := &model.Attempt{Release: release, Target: target, Action: model.Sync, Stage: model.Starting, After: a.Place.AfterHash}
	switch {
	case !syncs || a.SyncedByOthers():
		attempt.Action, attempt.Stage = model.Check, model.Verifying
		return attempt
	case a.NeedsNoGate(target):
		attempt.Ungated = true
	case gatesPassed < len(a.Node.Policy.Before):
		attempt.Stage, attempt.Gate = model.AtGatesBefore, gatesPassed
	}
	if target.Equal(a.Compared()) {
		attempt.Filled, attempt.InVain = !a.Live.Emptied(), a.DiffersAsEver()
	}
	return attempt
}

// whyAbandon returns "" for an attempt that goes on.
func whyAbandon(a *model.App, choice *Choice) (why string, interrupts bool) {
	attempt := a.Record.Attempt
	switch {
	case a.Record.Asked != nil && !attempt.At(model.Syncing) && !a.IsUndoing():
		return "was asked for anew", false
	case !attempt.Begun():
		return whyNotStart(a, choice), false
	case choice.Next == nil || choice.Obstacle.Why != "" || !MayInterrupt(a, choice.Next):
		return "", false
	}
	last := a.Live.LastOperation()
	isRetrying := attempt.At(model.Syncing) && last.AwaitsRetry()
	if last.HookRunning() && attempt.At(model.Syncing) || !isRetrying && a.World.Now.Before(StuckAt(a)) {
		return "", false
	}
	return fmt.Sprintf("was failing or stuck, and has the newer revision %s", argoapi.Short(choice.Next.Revisions)), true
}

// MayInterrupt reports whether a newer release could end the app's sync. What a person has approved, a hotfix and a rollback are left to finish.
func MayInterrupt(a *model.App, newer *model.Attempt) bool {
	attempt := a.Record.Attempt
	couldHelp := attempt.At(model.Syncing) || attempt.At(model.Verifying) && a.Live.Differs(a.Prunes())
	isPersons := attempt.Approved != "" || attempt.IgnoresDependencies || attempt.Action == model.RollBack
	return couldHelp && !newer.Equal(attempt.Target) && !isPersons && a.ApproveGate() < 0
}

// StuckAt is when the app's attempt will have made no progress for long enough.
func StuckAt(a *model.App) time.Time { return a.Notes.ProgressedAt.Add(a.StuckAfter()) }

// patience is how long an attempt that waits to start keeps its release, though there is a newer one.
const patience = 5 * time.Second

func whyNotStart(a *model.App, choice *Choice) string {
	attempt, next := a.Record.Attempt, choice.Next
	ordered := attempt.IsOrdered()
	byPerson := attempt.Approved != "" || attempt.Asked && !a.AwaitsPerson()
	switch offer := a.Granted(); {
	case choice.Obstacle.Why != "":
		return choice.Obstacle.Why
	case a.WithSpec(attempt.Spec) == nil:
		return "has had its spec changed"
	case a.IsUndoing() && choice.UndoneAfter != nil:
		return "is to be rolled back after " + choice.UndoneAfter.ID
	case ordered && !choice.Available.Has(attempt.Release) && (choice.Stuck || a.Discredited || next != nil && next.Release != attempt.Release):
		return "comes after an app that is no longer released"
	case attempt.Ungated && !a.NeedsNoGate(attempt.Target):
		return "may be changed by its sync after all"
	case ordered && a.Cluster != nil && !attempt.Ungated && !a.Cluster.MayTake(attempt.Release):
		return "is in " + a.Ring.ID + ", which no longer gives that release"
	case offer != nil && offer.Release != attempt.Release && attempt.Action != model.RollBack && !attempt.IgnoresDependencies:
		return "was approved at " + argoapi.Short(offer.Revisions)
	case byPerson || !ordered:
		return ""
	case a.Reverted(attempt.Target):
		return "has had its change reverted"
	case attempt.At(model.AtGatesBefore) && a.IsShownToHave(attempt.Target):
		return "has nothing to sync any more"
	case attempt.At(model.AtGatesBefore) && a.Fresh() && a.NeedsNoGate(attempt.Target):
		return "cannot be changed by its sync any more"
	case next == nil:
		return ""
	}
	isFreeToSwitch := len(a.Node.Policy.Before) == 0 && halted(a) == "" && !needsHooks(a) && attempt.Colliding == nil
	hasWaited := attempt.At(model.Starting) && isFreeToSwitch && a.World.Now.Sub(attempt.Since) > patience
	hasNewerPart := slices.ContainsFunc(a.UnusedParts(), func(part *model.Part) bool { return part.Run.Release > attempt.Release && part.TurnHasCome })
	if (a.AwaitsPerson() || hasWaited) && (!next.Equal(attempt.Target) || hasNewerPart) {
		return "has the newer revision " + argoapi.Short(next.Revisions)
	}
	return ""
}

// needsHooks reports an app for which a newer release would begin with a dependency's hooks again.
func needsHooks(a *model.App) bool {
	return slices.ContainsFunc(a.Node.Needs, func(id string) bool {
		need := a.World.Nodes[id]
		return need != nil && need.Record != nil && need.Record.HooksRanAt != nil
	})
}
