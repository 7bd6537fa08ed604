package record

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// Released is what the app was last released with.
func (r *Record) Released() Target { return Target{r.Revisions, r.Spec} }

// IsSound reports an app that holds what it was released with, and has nothing against it.
func (r *Record) IsSound() bool {
	return !r.Unverified && !r.OutOfBand && !r.RolledBack && r.Failure == nil
}

// LastPassed is the newest release that it has passed, even if a failure has taken that back.
func (r *Record) LastPassed() int64 {
	if r.Unverified {
		return r.Passed.Newest()
	}
	return cmp.Or(r.Passed.Newest(), r.Deployed)
}

// TakeNoneBefore keeps every older release from the app.
func (r *Record) TakeNoneBefore(release int64) { r.Deployed = max(r.Deployed, release) }

// TakeBackFrom makes the apps after this one wait with a release, and with all later ones.
func (r *Record) TakeBackFrom(release int64) { r.Passed = r.Passed.Below(release) }

// TakeBackAll makes them wait until it has passed another.
func (r *Record) TakeBackAll() { r.Passed = nil }

// PassRelease lets the apps after this one take it. With countsForSkipped, it also stands for the live ones since the last that passed.
func (r *Record) PassRelease(release int64, live Releases, countsForSkipped bool) {
	previous := r.Passed.Newest()
	for _, earlier := range live {
		wasSkipped := previous != 0 && previous < earlier && earlier < release
		if earlier == release || wasSkipped && countsForSkipped {
			r.Passed = r.Passed.With(earlier)
		}
	}
}

// SeeNoChange is for an app that Argo CD compares with what it was released with.
func (r *Record) SeeNoChange() {
	r.DiffersFrom = 0
	r.PendingSince = nil
}

// SeeChange is for any other.
func (r *Record) SeeChange(now time.Time) {
	if r.PendingSince == nil {
		r.PendingSince = &metav1.Time{Time: now}
	}
}

// SeeDifference takes the first release that needs a sync.
func (r *Record) SeeDifference(release int64) { r.DiffersFrom = release }

// ReleaseWith moves the app to a target. lastSynced are the revisions of its last full sync, or nil where Argo CD no longer shows that.
func (r *Record) ReleaseWith(target Target, lastSynced []string) {
	r.LastSynced = cmp.Or(argoapi.Short(lastSynced), r.LastSynced, argoapi.Short(r.Revisions))
	if r.LastSynced == argoapi.Short(target.Revisions) {
		r.LastSynced = ""
	}
	if r.AutoSyncedAt == "" && r.Revisions != nil {
		r.MatchAutoSync(r.Revisions)
	}
	if r.First.Spec != target.Spec {
		r.First = target
	}
	if last := len(r.Past) - 1; last >= 0 && r.Past[last].Equal(target) {
		// It has come back to that with no sync, so there is nothing to undo.
		r.Past = r.Past[:last]
	}
	r.Revisions = target.Revisions
	r.Spec = target.Spec
	r.PendingSince = nil
	r.Untouched = true
	r.ChangedIn = 0
}

// PassAttempt ends one that has been through all its stages, and clears every doubt. hasChanged means that it has changed the app.
func (r *Record) PassAttempt(hasChanged bool) {
	release := r.Attempt.Release
	passedAllGates := r.Attempt.Action == Sync && !r.Attempt.Ungated
	if passedAllGates && r.Carried != nil && release > r.Carried.Since && !r.hasAskedAboutLaterThan(release) {
		r.DropCarried()
	}
	r.clearFailure()
	r.endAttemptWell()
	r.Unannounced = r.Unannounced || hasChanged
	r.Applied = Target{}
	r.HealthBefore = ""
	r.Interruptions = 0
	r.Undo = nil
	r.Rollback = ""
	r.TakeNoneBefore(release)
	r.dropOffersThrough(release)
	if r.DiffersFrom <= release {
		r.DiffersFrom = 0
	}
}

// hasAskedAboutLaterThan reports a later release that has reached the app's gates, and waits there or was turned down.
func (r *Record) hasAskedAboutLaterThan(release int64) bool {
	isLater := func(offer v1alpha1.Offer) bool { return offer.Release > release }
	return slices.ContainsFunc(r.Offers(), isLater) || r.HasVerdictAfter(release)
}

func (r *Record) endAttemptWell() {
	r.Attempt = nil
	r.Unverified = false
	r.Attempts = 0
	r.EndBackoff()
	if r.Approval != nil {
		r.Approval.Rejection = ""
	}
}

// clearFailure keeps a stop or a verdict that is about a later release than the attempt.
func (r *Record) clearFailure() {
	if !r.HasVerdictAfter(r.Attempt.Release) {
		r.Failure = nil
	}
}

// HasVerdictAfter reports a stop, a rejection or a failed gate of a later release.
func (r *Record) HasVerdictAfter(release int64) bool {
	return r.Failure != nil && r.Failure.Final && r.Failure.Release > release
}

// Fail keeps every release from the apps after this one, until it has passed another.
func (r *Record) Fail(failure v1alpha1.Failure) {
	r.Failure = &failure
	r.TakeBackAll()
}

// CountAttempt lengthens the pause before the next retry or self-heal. After a quiet time the count starts again.
func (r *Record) CountAttempt(now time.Time, quiet time.Duration) {
	if r.AttemptedAt != nil && now.Sub(r.AttemptedAt.Time) > quiet {
		r.Attempts = 0
	}
	r.Attempts++
	r.AttemptedAt = &metav1.Time{Time: now}
}

// EndBackoff lets the next retry or self-heal come at once.
func (r *Record) EndBackoff() { r.AttemptedAt = nil }
