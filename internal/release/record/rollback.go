package record

import (
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// Replaced is what an app had in the releases below Until, and since the entry before.
type Replaced struct {
	Until int64 `json:"until"`
	// Target is the last of those releases', and First the first's. They render the same, but for hooks.
	Target
	First Target `json:"first,omitzero"`
}

// Undo is an app's return to an earlier release. It stays in the record until the app has passed another.
type Undo struct {
	// To is that release, and Target what it has for the app.
	To int64 `json:"to"`
	Target
	// Bad is what the app had before.
	Bad Target `json:"bad"`
	// Waiting is what Argo CD compared it with then. That came before the rollback, and so corrects nothing.
	Waiting Target `json:"waiting,omitzero"`
	// Commit is the one that brought it, which is earlier than Bad's where later ones changed nothing.
	Commit GitCommit `json:"commit,omitzero"`
	// Cause is a clause that says who asked, or what failed.
	Cause string `json:"cause"`
	// Request is the ID of a person's, by which their command finds the apps to follow.
	Request string `json:"request,omitempty"`
	// Applied is set once its sync has ended. Added is what must then be pruned, until that has begun.
	Applied bool                  `json:"applied,omitempty"`
	Added   []argoapi.ResourceRef `json:"added,omitempty"`
	// Kept is the LeftoversHash of what Bad had added, and stays.
	Kept string `json:"kept,omitempty"`
	// Invisible means that Bad made no difference that Argo CD can show, so neither can its revert.
	Invisible bool `json:"invisible,omitempty"`
	// Failure says why it has not succeeded.
	Failure string `json:"failure,omitempty"`
}

// maxPast is how many earlier targets an app can be rolled back to.
const maxPast = 5

// KeepPast notes what the attempt that is about to pass has replaced.
func (r *Record) KeepPast() {
	attempt, past := r.Attempt, slices.Clone(r.Past)
	switch {
	case r.Undo != nil && len(past) > 0:
		past[len(past)-1].Until = attempt.Release
	case !r.Released().Known() || r.Spec == "":
		past, r.KnownFrom = nil, attempt.Release
	case r.Unverified && !attempt.NoOp && !r.Released().Equal(attempt.Target):
		past = append(past, Replaced{Until: attempt.Release, Target: r.Released(), First: r.First})
	default:
		return
	}
	r.First = Target{}
	if len(past) > maxPast {
		past, r.KnownFrom = past[1:], past[0].Until
	}
	r.Past = past
}

// BeginUndo suspends the app at once. past ends with what it returns to, as what is undone is never returned to.
func (r *Record) BeginUndo(undo Undo, past []Replaced) {
	r.Undo = &undo
	r.Past = past
	r.Rollback = v1alpha1.RollbackRunning
	r.RolledBack = true
	r.Asked = nil
	r.PruneOwed = false
	r.TakeBackAll()
}

// AssumeRolledBack is for an app with no record whose last operation may hide a rollback.
func (r *Record) AssumeRolledBack() { r.RolledBack = true }

// RollBack is for a sync that has taken the app back. Its revisions may be of any release, so once resumed it takes none older than the newest.
func (r *Record) RollBack(revisions []string, newest, syncs int64) {
	r.RolledBack = true
	r.Revisions = revisions
	r.Spec = ""
	r.LastSynced = ""
	r.Applied = Target{}
	r.OutOfBand = false
	r.Failure = nil
	r.Undo = nil
	r.Rollback = ""
	r.Doubt()
	r.FollowSyncs(syncs)
	r.TakeNoneBefore(newest)
	r.TakeBackAll()
	r.DropOffers()
}

// ApplyUndo is RollBack for the sync of the Undo. Of what the bad release had added, some is to be pruned and the rest is kept.
func (r *Record) ApplyUndo(succeeded bool, toPrune, kept []argoapi.ResourceRef, newest, syncs int64) {
	undo := r.Undo
	r.RollBack(undo.Revisions, newest, syncs)
	undo.Applied = succeeded
	undo.Added = toPrune
	undo.Kept = LeftoversHash(kept)
	r.Undo = undo
	r.Rollback = v1alpha1.RollbackRunning
	r.SyncOwed = !succeeded
}

// BeginPruneOfUndo is for the operation that deletes Undo.Added.
func (r *Record) BeginPruneOfUndo() { r.Undo.Added = nil }

// EndUndo takes "" for one that has succeeded.
func (r *Record) EndUndo(failure string) {
	r.Undo.Failure = argoapi.OneLine(failure)
	r.Rollback = v1alpha1.RollbackSucceeded
	if failure != "" {
		r.Rollback = v1alpha1.RollbackFailed
	}
}

// Resume lets an app that was rolled back take releases again.
func (r *Record) Resume() {
	r.Doubt()
	r.RolledBack = false
	r.Rollback = ""
}
