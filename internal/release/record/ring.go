package record

import (
	"cmp"
	"time"
)

// RingProgress is what a ring's record has beyond an app's.
type RingProgress struct {
	// Stable is the release that it gives to a cluster that returns or joins: the last that it has both given and passed.
	Stable int64 `json:"settled,omitempty"`
	// Bypassed is a release that an app has got without the ring, such as by a hotfix, until the gates after the ring have passed it.
	Bypassed int64 `json:"bypassed,omitempty"`
	// Updating and FailedClusters are sorted.
	Updating       []string `json:"updating,omitempty"`
	FailedClusters []string `json:"failedClusters,omitempty"`
	// Contacts are by cluster.
	Contacts map[string]Contact `json:"contacts,omitempty"`
	// Gone are the apps that have lately been deleted, by name.
	Gone map[string]Gone `json:"gone,omitempty"`
}

// Gone is what a ring had passed of an app when that was deleted.
type Gone struct {
	Target
	At time.Time `json:"at"`
}

// Promote lets a ring's clusters have the release of its attempt.
func (r *Record) Promote() {
	release := r.Attempt.Release
	if release != r.Deployed {
		r.FailedClusters = nil
	}
	r.Deployed = release
	r.Failure = nil
	r.Doubt()
	r.dropOffersThrough(release)
}

// PassRingAttempt is PassAttempt for a ring.
func (r *Record) PassRingAttempt() {
	if r.Bypassed <= r.Attempt.Release {
		r.Bypassed = 0
	}
	r.Revisions = r.Attempt.Revisions
	r.Failure = nil
	r.endAttemptWell()
}

// FindRingAt notes what a ring runs before its first release or after a rollback, so that its next question says what it would replace.
func (r *Record) FindRingAt(revisions []string) { r.Revisions = revisions }

// Stabilize follows a release that a ring has passed. That is Stable only if it has also promoted it.
func (r *Record) Stabilize(release int64) {
	if r.Deployed <= release {
		r.Stable = r.Deployed
	}
	r.dropOffersThrough(release)
}

// Bypass makes a ring owe its gates for a release that one of its apps gets without it.
func (r *Record) Bypass(release int64) {
	if release > max(r.Deployed, r.Passed.Newest()) {
		r.Bypassed = cmp.Or(r.Bypassed, release)
	}
}

// Destabilize is for a ring of which an app was rolled back.
func (r *Record) Destabilize() {
	r.Stable = 0
	r.Gone = nil
	r.TakeBackRing()
}

// TakeBackRing makes the rings after it wait until it has been through its gates again.
func (r *Record) TakeBackRing() {
	r.Doubt()
	r.TakeBackAll()
}

// RememberGone takes all of Gone.
func (r *Record) RememberGone(gone map[string]Gone) { r.Gone = gone }

// LendTarget gives a new app's only spec to the releases from an earlier one on, with the commits of other branches in that one.
func (r *Record) LendTarget(release int64, branches []string) {
	r.BackdateSpec(release + 1)
	loan := SpecVersion{Hash: r.LastSpec().Hash, Branches: branches, From: release, Through: release, Lent: true}
	r.Specs = []SpecVersion{loan, r.LastSpec()}
}

// RetryRing has a ring that has failed go through its gates again.
func (r *Record) RetryRing() {
	if r.Failure != nil {
		r.Failure = nil
		r.Doubt()
	}
}

// FailClusters takes all that count as failed.
func (r *Record) FailClusters(names []string) { r.FailedClusters = names }

// AdmitClusters takes all that count against maxUpdate.
func (r *Record) AdmitClusters(names []string) { r.Updating = names }
