package record

import (
	"cmp"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// Undo is an app's return to an earlier target, whoever has asked for it. It stays in the record until the app is resumed.
type Undo struct {
	// To is the release that it returns to, and Target what that has for the app.
	To int64 `json:"to"`
	Target
	// ToRevision means that a person has named the target. No release is then to blame, so nothing is pruned, and no commit corrects it.
	ToRevision bool `json:"toRevision,omitempty"`
	// Overtook is set while that target may turn out not to exist.
	Overtook *Overtaken `json:"overtook,omitempty"`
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
	// Moved means that the app has changed rings since. Its new values correct nothing.
	Moved bool `json:"moved,omitempty"`
	// Failure says why it has not succeeded.
	Failure string `json:"failure,omitempty"`
	// Unreached means that its last sync has failed with no effect, so that it is tried again. Repeated is set from then on, or once a sync was hidden.
	Unreached bool `json:"unreached,omitempty"`
	Repeated  bool `json:"repeated,omitempty"`
}

// Overtaken is the rollback that an app had before another, if it had one.
type Overtaken struct {
	Undo  *Undo                  `json:"undo,omitempty"`
	Phase v1alpha1.RollbackPhase `json:"phase,omitempty"`
}

// UndoesRelease is false where there is none, and for one to a named revision.
func (u *Undo) UndoesRelease() bool { return u != nil && !u.ToRevision }

// OnlyKeepsOut is false where there is none.
func (u *Undo) OnlyKeepsOut() bool { return u != nil && u.KeptOut }

// IsPinned reports an app that was rolled back to a named revision, or by hand. Only a person ends that.
func (r *Record) IsPinned() bool { return r.RolledBack && !r.Undo.UndoesRelease() }

// FollowsUndo reports an app that has the target of its Undo, or is yet to get it. One that a person has synced since is not taken back again.
func (r *Record) FollowsUndo() bool {
	if !r.RolledBack || r.Undo == nil {
		return false
	}
	return r.Rollback == v1alpha1.RollbackRunning || r.Undo.Unreached || r.Applied.Equal(r.Undo.Target)
}

// BeginUndo suspends the app at once. past ends with what it returns to, as what is undone is never returned to.
func (r *Record) BeginUndo(undo Undo, past []Replaced) {
	r.runUndo(undo)
	r.Past = past
	r.HoldToUndo()
}

// BeginUndoToRevision suspends nothing yet, so that a mistyped revision leaves all as it was.
func (r *Record) BeginUndoToRevision(undo Undo) {
	r.withdrawUndo()
	undo.ToRevision = true
	undo.Overtook = &Overtaken{r.Undo, r.Rollback}
	r.runUndo(undo)
}

func (r *Record) runUndo(undo Undo) {
	r.Undo = &undo
	r.Rollback = v1alpha1.RollbackRunning
	r.Asked = nil
}

// HoldToUndo suspends the app, whatever becomes of its Undo.
func (r *Record) HoldToUndo() {
	r.Undo.Overtook = nil
	r.RolledBack = true
	r.PruneOwed = false
	r.TakeBackAll()
}

// withdrawUndo takes back one to a named revision that has had no effect, and reports whether there was one.
func (r *Record) withdrawUndo() bool {
	if r.Undo == nil || r.Undo.Overtook == nil {
		return false
	}
	before := r.Undo.Overtook
	r.Undo = nil
	if before.Undo != nil {
		// Earlier rounds share it.
		r.Undo = ptr.To(*before.Undo)
	}
	r.Rollback = before.Phase
	return true
}

// KeepOut suspends an app that has yet to get the release which is undone.
func (r *Record) KeepOut(undo Undo) {
	undo.KeptOut = true
	undo.Applied = true
	undo.Kept = LeftoversHash(nil)
	r.Undo = &undo
	r.Applied = undo.Target
	r.Rollback = v1alpha1.RollbackSucceeded
	r.RolledBack = true
	r.Asked = nil
	r.TakeBackAll()
	r.DropOffers()
}

// takeUndoOver has a renamed app rolled back once more. Until that makes the resources its own, it differs from git whatever git has.
func (r *Record) takeUndoOver(departure Departure) {
	if undo := departure.Undo; undo.UndoesRelease() && !undo.KeptOut {
		r.BeginUndo(*undo, departure.Past)
		r.KnownFrom = departure.KnownFrom
		// The spec that comes with the new name corrects nothing.
		r.SeeWaiting(Target{})
	}
}

// SeeWaiting completes Undo.Waiting.
func (r *Record) SeeWaiting(target Target) { r.Undo.Waiting = target }

// MoveUndo is for an app that has changed rings.
func (r *Record) MoveUndo() { r.Undo.Moved = true }

// AssumeRolledBack is for an app with no record whose last operation may hide a rollback.
func (r *Record) AssumeRolledBack() { r.RolledBack = true }

// RollBack is for a sync that has taken the app back, and that is of no Undo: a person's, or one that a lost record knew of.
func (r *Record) RollBack(revisions []string, newest, syncs int64) {
	r.RolledBack = true
	r.Undo = nil
	r.Rollback = ""
	r.moveBack(revisions, newest, syncs)
}

// moveBack takes revisions that may be of any release, so once resumed the app takes none older than the newest.
func (r *Record) moveBack(revisions []string, newest, syncs int64) {
	r.Revisions = revisions
	r.Spec = ""
	r.LastSynced = ""
	r.Applied = Target{}
	r.OutOfBand = false
	r.Failure = nil
	r.Dropped = with(r.Dropped, r.OnceNeeded...)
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

// ApplyUndo is for the sync of the Undo, where that has succeeded.
func (r *Record) ApplyUndo(left Leftovers, newest, syncs int64) {
	r.endSyncOfUndo(newest, syncs)
	r.Undo.Applied = true
	r.Undo.Added = left.Added
	r.Undo.Kept = LeftoversHash(left.Kept)
	r.Undo.Shared = left.Shared
	r.SyncOwed = false
	r.Untouched = true
}

// FailSyncOfUndo is for one that has failed.
func (r *Record) FailSyncOfUndo(hadNoEffect bool, newest, syncs int64) {
	running := cmp.Or(r.LastSynced, argoapi.Short(r.Revisions))
	r.endSyncOfUndo(newest, syncs)
	if hadNoEffect {
		r.LastSynced = running
	}
	r.Undo.Applied = false
	r.Undo.Unreached = hadNoEffect
	r.SyncOwed = true
}

func (r *Record) endSyncOfUndo(newest, syncs int64) {
	r.HoldToUndo()
	r.moveBack(r.Undo.Revisions, newest, syncs)
}

// RepeatUndo is for one that was Unreached, or whose sync another operation has hidden.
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
	if r.withdrawUndo() {
		return
	}
	r.Undo.Failure = argoapi.OneLine(failure)
	r.Rollback = v1alpha1.RollbackSucceeded
	if failure != "" {
		r.Rollback = v1alpha1.RollbackFailed
	}
}

// Resume lets an app that was rolled back take releases again.
func (r *Record) Resume() {
	r.withdrawUndo()
	if r.Undo.UndoesRelease() && !r.Undo.KeptOut && len(r.Past) > 0 {
		if keepsBad := r.Released().Equal(r.Undo.Bad) && !r.SyncOwed; !keepsBad {
			r.returnToPast()
		}
	} else if r.Undo != nil && r.Undo.ToRevision && r.Rollback == v1alpha1.RollbackSucceeded {
		// A fix that fails is rolled back to what the person had chosen.
		r.Spec = r.Undo.Spec
	}
	r.Doubt()
	r.Undo = nil
	r.RolledBack = false
	r.Rollback = ""
}
