package plan

import (
	"cmp"
	"slices"

	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// nextAttempt applies the rule. It returns nil where the app has nothing to take, or Argo CD has yet to show enough.
func nextAttempt(a *model.App, available record.Releases, votes votes) *record.Attempt {
	if asked := a.Record.Asked; asked != nil {
		return askedAttempt(a, asked, available)
	}
	if offer := a.Granted(); offer != nil {
		if !available.Has(offer.Release) || !a.WasComparedWith(offer.Release) {
			return nil
		}
		attempt := newAttempt(a, offer.Release, record.Target{Revisions: offer.Revisions, Spec: offer.Spec}, a.ApproveGate()+1)
		attempt.Approved, attempt.NonEmpty = offer.Approved, attempt.NonEmpty || offer.Prunes
		return attempt
	}
	return newestAttempt(a, available, votes)
}

// newestAttempt is nextAttempt apart from what a person has asked for or approved.
func newestAttempt(a *model.App, available record.Releases, votes votes) *record.Attempt {
	if !a.HasWork() {
		return nil
	}
	owesOnlyHooks := a.Record.Passed.Has(a.HooksFor) && !a.WouldUndoRules(a.HooksFor)
	if available.Has(a.HooksFor) && owesOnlyHooks && a.Record.Attempt == nil {
		attempt := newAttempt(a, a.HooksFor, a.TargetAt(a.HooksFor), 0)
		attempt.NoOp = a.ResyncFrom() == nil
		return attempt
	}
	candidates := available.Where(func(release int64) bool { return hasWorkIn(a, release) })
	if len(candidates) == 0 {
		return nil
	}
	release := candidates.Newest()
	// Before a join, an app with gates takes what its siblings have passed, or they might never have a release in common.
	if votes := votes[a.Place.Siblings]; a.ApproveGate() < 0 && a.Record.Failure == nil {
		release = slices.MaxFunc(candidates, func(x, y int64) int { return cmp.Or(votes[x]-votes[y], cmp.Compare(x, y)) })
	}
	if !a.WasComparedWith(release) {
		return nil
	}
	return newAttempt(a, release, a.TargetAt(release), 0)
}

// IsAhead reports whether the app may take a release without going back.
func IsAhead(a *model.App, release int64) bool {
	rec := a.Record
	return release >= rec.Deployed && release > rec.Passed.Newest() && (rec.Attempt == nil || release > rec.Attempt.Release)
}

// hasWorkIn reports whether a release is known to hold something for the app that it has not tried.
func hasWorkIn(a *model.App, release int64) bool {
	rec, target := a.Record, a.TargetAt(release)
	if !IsAhead(a, release) || !target.Known() || a.WithSpec(target.Spec) == nil || a.Reverted(target) || a.WouldUndoRules(release) {
		return false
	}
	if failure := rec.Failure; failure != nil {
		isNew := !a.HasTried(target) && (release > failure.Release || !failure.Final && release == failure.Release)
		return isNew || release >= failure.Release && a.RetryIsDue()
	}
	return MayDifferIn(a, release)
}

// MayDifferIn keeps an app from being synced to an earlier release only because it was never compared with that one.
// It takes the later one instead, unless a gate or a ring may keep that from it.
func MayDifferIn(a *model.App, release int64) bool {
	rec, dependency := a.Record, a.ResyncFrom()
	isKnownToDiffer := release >= min(rec.DiffersFrom, a.World.Newest())
	cannotWait := a.Place.BehindGate && !a.TargetAt(release).Equal(a.Record.Released())
	differs := rec.DiffersFrom != 0 && (isKnownToDiffer || cannotWait)
	return differs || rec.Unverified && rec.Attempt == nil || dependency != nil && release >= dependency.Record.Deployed
}

func askedAttempt(a *model.App, asked *record.Asked, available record.Releases) (attempt *record.Attempt) {
	switch {
	case asked.IgnoresDependencies && a.WasComparedWith(asked.Release):
		release := a.OldestToTake()
		attempt = newAttempt(a, release, record.Target{Revisions: a.RevisionsAt(release), Spec: a.Spec}, 0)
	default:
		// The release that was asked for, unless those before the app have skipped it.
		first := slices.IndexFunc(available, func(release int64) bool {
			target := a.TargetAt(release)
			return release >= a.OldestToTake() && target.Known() && a.WithSpec(target.Spec) != nil
		})
		if first < 0 || !a.WasComparedWith(available[first]) {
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

// newAttempt begins after the gates that have been passed.
func newAttempt(a *model.App, release int64, target record.Target, gatesPassed int) *record.Attempt {
	return PlannedAttempt(a, release, target, gatesPassed, a.NeedsSync(target))
}

// PlannedAttempt has no gates before an app that it cannot change.
func PlannedAttempt(a *model.App, release int64, target record.Target, gatesPassed int, syncs bool) *record.Attempt {
	attempt := &record.Attempt{Release: release, Target: target, Action: record.Sync, Stage: record.Starting, After: a.Place.AfterHash}
	switch {
	case !syncs || a.SyncedByOthers():
		attempt.Action, attempt.Stage = record.Check, record.Verifying
		return attempt
	case a.NeedsNoGate(target):
		attempt.Ungated = true
	case gatesPassed < len(a.Node.Policy.Before):
		attempt.Stage, attempt.Gate = record.AtGatesBefore, gatesPassed
	}
	if target.Equal(a.Compared()) {
		attempt.NonEmpty, attempt.NoOp = !a.Live.Emptied(), a.DiffersAsEver()
	}
	return attempt
}

// outgrowsRequest reports an attempt at a commit that came only after the request. Nobody has asked for that to pass a suspension.
func outgrowsRequest(a *model.App, attempt *record.Attempt) bool {
	if a.Record.Asked == nil || attempt == nil || !attempt.IsOrdered() {
		return false
	}
	asked := a.RevisionsAt(a.Record.Asked.Release)
	return asked != nil && !slices.Equal(asked, attempt.Revisions)
}
