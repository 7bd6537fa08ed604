package record

import (
	"maps"
	"time"
)

// Contact is what probes have told of one of a ring's clusters. Argo CD's status outlives a cluster, and an error's text proves nothing.
type Contact struct {
	// AskAt is when a probe is wanted. It is zero while nothing is in question.
	AskAt time.Time `json:"askAt,omitzero"`
	// AnsweredAt is when one was last seen to reach the cluster, and Misses counts those that have failed since.
	AnsweredAt time.Time `json:"answeredAt,omitzero"`
	Misses     int       `json:"misses,omitempty"`
	// Given is the last release that was synced to it, until it has answered and its ring has passed that.
	Given int64 `json:"given,omitempty"`
	// Unconfirmed is set from a sync until it answers a probe from after QuietSince, which is when the last one ended.
	Unconfirmed bool      `json:"unconfirmed,omitempty"`
	QuietSince  time.Time `json:"quietSince,omitzero"`
	// Accused are its apps whose failure may be the cluster's, each with the attempt that onFailure would act on, or nil.
	Accused map[string]*Attempt `json:"accused,omitempty"`
}

// IsLost reports a cluster that has not answered its last probe.
func (c Contact) IsLost() bool { return c.Misses > 0 }

// IsSuspect reports one that was lost after it was given a release, which may have cut it off. Any other lost one is down.
func (c Contact) IsSuspect() bool { return c.IsLost() && c.Given != 0 }

// AwaitsVerdict reports one whose last sync or failure has yet to be followed by a probe.
func (c Contact) AwaitsVerdict() bool { return !c.IsLost() && (c.Unconfirmed || c.Accused != nil) }

// IsBeingSynced reports one whose last sync has yet to end.
func (c Contact) IsBeingSynced() bool { return c.Unconfirmed && c.QuietSince.IsZero() }

// Ask wants a probe from now on, unless one is wanted already.
func (c *Contact) Ask(now time.Time) {
	if c.AskAt.IsZero() || c.AskAt.After(now) {
		c.AskAt = now
	}
}

// Give notes a sync that is under way.
func (c *Contact) Give(release int64) {
	c.Given = max(c.Given, release)
	c.Unconfirmed = true
	c.QuietSince = time.Time{}
}

// Rest notes that none is any more.
func (c *Contact) Rest(now time.Time) { c.QuietSince = now }

// Accuse notes a failure. Only a probe from after it can tell whose that is.
func (c *Contact) Accuse(app string, blamed *Attempt, now time.Time) {
	accused := map[string]*Attempt{}
	maps.Copy(accused, c.Accused)
	accused[app] = blamed
	c.Accused = accused
	c.AskAt = now
}

// Answer enters a probe that has reached the cluster.
func (c *Contact) Answer(now time.Time) {
	if isAfterLastSync := !c.QuietSince.IsZero() && !c.AskAt.Before(c.QuietSince); isAfterLastSync {
		c.Unconfirmed = false
		c.QuietSince = time.Time{}
	}
	c.AskAt = time.Time{}
	c.AnsweredAt = now
	c.Misses = 0
	c.Accused = nil
}

// Miss enters one that has not.
func (c *Contact) Miss(askAgainAt time.Time) {
	c.AskAt = askAgainAt
	c.Misses++
	c.Accused = nil
}

// Clear is for a cluster that has answered with a release which its ring has passed. A later loss is not that release's doing.
func (c *Contact) Clear() { c.Given = 0 }

// KeepContacts takes those of all a ring's clusters.
func (r *Record) KeepContacts(contacts map[string]Contact) { r.Contacts = contacts }

// ExcuseFailure is for one that says nothing of the release, so that it is tried again.
func (r *Record) ExcuseFailure() {
	if r.Failure == nil || r.Failure.Final {
		return
	}
	failure := *r.Failure
	failure.Tried = false
	r.Failure = &failure
}
