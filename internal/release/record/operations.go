package record

import (
	"slices"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// OutOfBandSync is someone else's operation, whose release is yet to be found.
type OutOfBandSync struct {
	Revisions []string `json:"revisions,omitempty"`
	// Newest was the newest release when it was first seen.
	Newest int64 `json:"newest,omitempty"`
	// Full means that it applies the whole app, and OtherSources that those are not the app's own.
	Full         bool `json:"full,omitempty"`
	OtherSources bool `json:"otherSources,omitempty"`
	// Forward means that it cannot have been a rollback.
	Forward bool `json:"forward,omitempty"`
	// Unwatched means that it ended while no controller ran.
	Unwatched bool `json:"unwatched,omitempty"`
}

// SeeOperation notes the app's last one, and how many deployments its history has.
func (r *Record) SeeOperation(id string, deployments int64) {
	r.Operation = id
	r.Deployments = deployments
}

// BeginOperation is for a new one of any kind.
func (r *Record) BeginOperation() { r.InFlight = true }

// EndOperation comes once for each.
func (r *Record) EndOperation() { r.InFlight = false }

// MatchAutoSync notes an operation that auto-sync would have made too.
func (r *Record) MatchAutoSync(revisions []string) { r.AutoSyncedAt = argoapi.Hash(revisions...) }

// RunHooks takes nil for a full sync that had none.
func (r *Record) RunHooks(revisions []string) { r.HooksRanAt = revisions }

// Doubt makes the app owe a check, and the gates after it.
func (r *Record) Doubt() { r.Unverified = true }

// OweGates is Doubt for an app that is known to hold what it was released with.
func (r *Record) OweGates() {
	r.Doubt()
	r.Applied = r.Released()
}

// OweSync is Doubt for an app that may hold only a part of a full sync.
func (r *Record) OweSync() {
	r.Doubt()
	r.SyncOwed = true
	r.Applied = Target{}
}

// BeginSync is for that of the attempt. health is the app's from before it.
func (r *Record) BeginSync(health string, defersPrune bool) {
	release := r.Attempt.Release
	r.OweSync()
	r.HealthBefore = health
	r.PruneOwed = defersPrune
	r.PruneAsked = defersPrune && r.Attempt.Asked
	r.TakeNoneBefore(release)
	r.TakeBackFrom(release)
	r.DiffersFrom = 0
	r.OutOfBand = false
	r.clearFailure()
	r.dropOffersThrough(release)
}

// SucceedSync is for a full one, whoever started it.
func (r *Record) SucceedSync() { r.SyncOwed = false }

// ApplyTarget notes what a full sync has applied.
func (r *Record) ApplyTarget(target Target) {
	r.Applied = target
	r.LastSynced = ""
	if !slices.Equal(target.Revisions, r.Revisions) {
		r.LastSynced = argoapi.Short(target.Revisions)
	}
}

// CountSync takes the graph's count of syncs, with this one. The app's dependents then owe a resync.
func (r *Record) CountSync(syncs int64) { r.Sync = syncs }

// FollowSyncs takes the graph's count of syncs, after none of which the app owes a resync.
func (r *Record) FollowSyncs(syncs int64) { r.Against = syncs }

// maxLasting bounds the record. Any further difference counts as new, and so fails a sync.
const maxLasting = 30

// SeeLasting replaces the resources that differ from what the app was released with.
func (r *Record) SeeLasting(resources []argoapi.ResourceRef) {
	r.Lasting = resources[:min(len(resources), maxLasting)]
}

// LeaveAsFound ends the check of an app that was unwell before it was selected.
func (r *Record) LeaveAsFound() { r.Unverified = false }

// SeeLastingDifference takes a hash of what a sync or a prune has left differing.
func (r *Record) SeeLastingDifference(difference string) {
	r.LastingDifference = difference
}

// EndNoOp is for an attempt whose sync has run hooks, or has changed something after all.
func (a *Attempt) EndNoOp() { a.NoOp = false }

// BeginOutOfBand notes someone else's sync. A partial one adds nothing to one that has yet to be placed.
func (r *Record) BeginOutOfBand(sync OutOfBandSync) {
	if sync.Full || !r.OutOfBand {
		r.OutOfBandSync = sync
	}
	if sync.Full {
		r.SyncOwed = true
		r.PruneOwed = false
	}
	r.Doubt()
	r.OutOfBand = true
	r.Applied = Target{}
}

// ResolveOutOfBand notes what it syncs to. isForward means that it cannot be a rollback.
func (r *Record) ResolveOutOfBand(revisions []string, otherSources, isForward bool) {
	r.OutOfBandSync.Revisions = revisions
	r.OutOfBandSync.OtherSources = otherSources
	r.OutOfBandSync.Forward = r.OutOfBandSync.Forward || isForward
}

// EndOutOfBand is for one whose release has been found.
func (r *Record) EndOutOfBand() {
	r.OutOfBand = false
	r.OutOfBandSync = OutOfBandSync{}
}
