// Package record holds what is stored of an AppGraph's apps, and each transition that can change it.
//
// Nothing outside this package writes to a Record. What is merely seen can add doubt: only an attempt passes a change or clears a failure.
package record

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// Record is all that is stored of one app.
type Record struct {
	v1alpha1.AppStatus
	Progress
}

// Load makes the record a copy of a stored one, which earlier rounds share.
func (r *Record) Load(status *v1alpha1.AppStatus, progress Progress) {
	*r = Record{*status, progress}
	r.Approval = r.Approval.DeepCopy()
	if r.Attempt != nil {
		r.Attempt = ptr.To(*r.Attempt)
	}
	if r.Undo != nil {
		r.Undo = ptr.To(*r.Undo)
	}
}

// Start replaces it with that of an app or a ring which is seen for the first time.
func (r *Record) Start(first Record) { *r = first }

// Progress is how far an app has come with the releases.
type Progress struct {
	// UID is the Application's. One that is made anew gets a new record.
	UID string `json:"uid,omitempty"`
	// Deployed is the last release that it was synced to or checked at. It never takes an older one.
	Deployed int64 `json:"deployed,omitempty"`
	// Passed are the live releases at which it was Ready and past its gates, or had no difference from such a one.
	Passed Releases `json:"passed,omitempty"`
	// DiffersFrom is the oldest release that is known to need a sync, or 0.
	DiffersFrom int64 `json:"differsFrom,omitempty"`
	// Deployments is how many the app's history had in the last round.
	Deployments int64 `json:"deployments,omitempty"`
	// SyncOwed is set from the start of a full sync until one is seen to succeed.
	SyncOwed bool `json:"syncOwed,omitempty"`
	// Applied is what an unverified app is known to hold. A dry run or a heal hides that in Argo CD.
	Applied Target `json:"applied,omitzero"`
	// Specs are sorted, and do not overlap. A child has none for a release that its parent has not applied.
	Specs []SpecVersion `json:"specs,omitempty"`
	// Place is a hash of its project and of all that comes before it, and Basis one of that and of the gates before it.
	Place string `json:"place,omitempty"`
	Basis string `json:"basis,omitempty"`
	// Asked is a person's request that has yet to become its Attempt.
	Asked   *Asked   `json:"asked,omitempty"`
	Attempt *Attempt `json:"attempt,omitempty"`
	// Announced is kept for as long as its release can be approved.
	Announced *Announcement `json:"announced,omitempty"`
	// Unannounced is set from when it passes a change until every app has passed that release.
	Unannounced bool `json:"unannounced,omitempty"`
	// Interruptions counts the attempts in a row that were ended for a newer release.
	Interruptions int `json:"interruptions,omitempty"`
	// OutOfBandSync is set with OutOfBand.
	OutOfBandSync OutOfBandSync `json:"foreign,omitzero"`
	// Lasting are the resources that were seen to differ from what it was released with, and so fail no later sync.
	Lasting []argoapi.ResourceRef `json:"lasting,omitempty"`
	// Automated is set from when it is known to have had auto-sync, for as long as it is held or about to be.
	Automated bool `json:"automated,omitempty"`
	// AutoSyncedAt is a hash of the revisions of the last operation that auto-sync would have made too.
	AutoSyncedAt string `json:"autoSyncedAt,omitempty"`
	// HooksRanAt are the revisions of its last full sync. It is nil for an app with no hooks.
	HooksRanAt []string `json:"hooksRanAt,omitempty"`
	// Needs is the key of its dependencies in Ledger.NeedLists.
	Needs string `json:"needs,omitempty"`
	// Dropped are former dependencies, until it has been released and pruned without them.
	Dropped []string `json:"dropped,omitempty"`
	// HealthBefore is its health before the sync that it has yet to pass with, if that was poor.
	HealthBefore string `json:"healthBefore,omitempty"`
	// PruneAsked means that a person asked for the sync whose prune is owed.
	PruneAsked bool `json:"pruneAsked,omitempty"`
	// Dropping is the release by which its present leftovers had all left its sources.
	Dropping Dropping `json:"dropping,omitzero"`
	// Claims are all that have been seen to its leftovers, until its prune is done.
	Claims []Claim `json:"claims,omitempty"`
	// First is the oldest target that is known to render as the released one does.
	First Target `json:"first,omitzero"`
	// Past is what it can be rolled back to. What it had in the releases below KnownFrom is not known.
	Past      []Replaced `json:"past,omitempty"`
	KnownFrom int64      `json:"knownFrom,omitempty"`
	Undo      *Undo      `json:"undo,omitempty"`
	// Gates are those that the rules gave it in the last round, with its ring's before it.
	Gates    Gates    `json:"gates,omitzero"`
	Identity Identity `json:"identity,omitzero"`
	// Carried is set from when it loses a gate until it has passed that with a later release.
	Carried *Carried `json:"carried,omitempty"`
	// BarredBy names the open departures that came before it.
	BarredBy []string `json:"barredBy,omitempty"`
	// Deletion is set where the record is only for the gates of its deletion.
	Deletion Deletion `json:"deletion,omitempty"`
	RollbackProgress
	RingProgress
}

// Target is what one release has for one app.
type Target struct {
	Revisions []string `json:"revisions"`
	Spec      string   `json:"spec"`
}

// Equal is false where either is unknown.
func (t Target) Equal(other Target) bool {
	return t.Known() && t.Spec == other.Spec && slices.Equal(t.Revisions, other.Revisions)
}

// Known reports whether there is a target.
func (t Target) Known() bool { return len(t.Revisions) > 0 }
