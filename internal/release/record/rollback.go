package record

import (
	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// Undo is an app's return to an earlier release. It stays in the record until the app is resumed.
type Undo struct {
	// To is that release, and Target what it has for the app.
	To int64 `json:"to"`
	Target
	// Bad is what the app had before.
	Bad Target `json:"bad"`
	// Waiting is what git had for it then. That came before the rollback, and so corrects nothing. It is unknown until the app's parent has applied it.
	Waiting Target `json:"waiting,omitzero"`
	// Commit is the one that brought it, which is earlier than Bad's where later ones changed nothing.
	Commit GitCommit `json:"commit,omitzero"`
	// Cause is a clause that says who asked, or what failed.
	Cause string `json:"cause"`
	// Request is the ID of a person's, by which their command finds the apps to follow.
	Request string `json:"request,omitempty"`
	// AllAtOnce lifts its ring's maxUpdate.
	AllAtOnce bool `json:"allAtOnce,omitempty"`
	// KeptOut is for an app that never had Bad. It has no sync, and only stays as it is.
	KeptOut bool `json:"keptOut,omitempty"`
	// Applied is set once its sync has succeeded.
	Applied bool `json:"applied,omitempty"`
	// Added is what may be pruned, until that has begun. The sync leaves in it only what the target really lacks.
	Added []argoapi.ResourceRef `json:"added,omitempty"`
	// Kept is the LeftoversHash of what Bad had added, and stays. Shared stays too, but another app may take that back.
	Kept   string                `json:"kept,omitempty"`
	Shared []argoapi.ResourceRef `json:"shared,omitempty"`
	// Invisible means that Bad made no difference that Argo CD can show, so neither can its revert.
	Invisible bool `json:"invisible,omitempty"`
	// Failure says why it has not succeeded.
	Failure string `json:"failure,omitempty"`
	// Unreached means that its last sync has failed with no effect, so that it is tried again. Repeated is set from then on.
	Unreached bool `json:"unreached,omitempty"`
	Repeated  bool `json:"repeated,omitempty"`
}

// UndoesRelease is false for a rollback to a named revision, which says nothing of any release.
func (u *Undo) UndoesRelease() bool { return u != nil }

// IsPinned reports an app that was rolled back to a named revision, or by hand. Only a person ends that.
func (r *Record) IsPinned() bool { return r.RolledBack && !r.Undo.UndoesRelease() }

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

// KeepOut suspends an app that has yet to get the release which is undone.
func (r *Record) KeepOut(undo Undo) {
	undo.KeptOut = true
	undo.Applied = true
	undo.Kept = LeftoversHash(nil)
	r.Undo = &undo
	r.Rollback = v1alpha1.RollbackSucceeded
	r.RolledBack = true
	r.Asked = nil
	r.TakeBackAll()
	r.DropOffers()
}

// SeeWaiting completes Undo.Waiting.
func (r *Record) SeeWaiting(target Target) { r.Undo.Waiting = target }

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

// Leftovers are what the sync of an Undo has left in the cluster, by what becomes of them.
type Leftovers struct {
	Added, Kept, Shared []argoapi.ResourceRef
}

// ApplyUndo is RollBack for the sync of the Undo, where that has succeeded.
func (r *Record) ApplyUndo(left Leftovers, newest, syncs int64) {
	r.endSyncOfUndo(newest, syncs)
	r.Undo.Applied = true
	r.Undo.Added = left.Added
	r.Undo.Kept = LeftoversHash(left.Kept)
	r.Undo.Shared = left.Shared
	r.SyncOwed = false
	r.Untouched = true
}

// FailSyncOfUndo is RollBack for one that has failed.
func (r *Record) FailSyncOfUndo(hadNoEffect bool, newest, syncs int64) {
	r.endSyncOfUndo(newest, syncs)
	r.Undo.Applied = false
	r.Undo.Unreached = hadNoEffect
	r.SyncOwed = true
}

func (r *Record) endSyncOfUndo(newest, syncs int64) {
	undo := r.Undo
	r.RollBack(undo.Revisions, newest, syncs)
	r.Undo = undo
	r.Rollback = v1alpha1.RollbackRunning
}

// RepeatUndo is for one that was Unreached.
func (r *Record) RepeatUndo() {
	r.Rollback = v1alpha1.RollbackRunning
	r.Undo.Failure = ""
	r.Undo.Unreached = false
	r.Undo.Repeated = true
}

// RepeatNoUndo is for an app that someone else has synced since its rollback failed.
func (r *Record) RepeatNoUndo() {
	if r.Undo != nil {
		r.Undo.Unreached = false
	}
}

// HideRevert is for an app that shows no more of a difference from git than it always has.
func (r *Record) HideRevert() { r.Undo.Invisible = true }

// ExplainFailure adds a clause to its message.
func (r *Record) ExplainFailure(clause string) {
	failure := *r.Failure
	failure.Message += "; " + clause
	r.Failure = &failure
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
	if r.Undo.UndoesRelease() && !r.Undo.KeptOut && len(r.Past) > 0 {
		r.returnToPast()
	}
	r.Doubt()
	r.Undo = nil
	r.RolledBack = false
	r.Rollback = ""
}
