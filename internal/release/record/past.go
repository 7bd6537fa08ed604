package record

import (
	"cmp"
	"slices"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// Replaced is what an app had in the releases below Until, and since the entry before.
type Replaced struct {
	Until int64 `json:"until"`
	// Target is the last of those releases', and First the first's. They render the same, but for hooks.
	Target
	First Target `json:"first,omitzero"`
	Baseline
}

// Baseline is what a return to a released target must know of that target, and of what has come since.
type Baseline struct {
	// Stateless are the keys of the target's resources that hold no data. Some may be missing.
	Stateless []string `json:"stateless,omitempty"`
	// TakenOver are the resources that have since come to the app from another. No release has added those.
	TakenOver []argoapi.ResourceRef `json:"takenOver,omitempty"`
	// ChangedIn is the first release that is known to have had something else, or 0. An app that differs in 42 and is synced to 43 has 42.
	ChangedIn int64 `json:"changedIn,omitempty"`
}

// FirstChange is the first release with something else.
func (r Replaced) FirstChange() int64 { return cmp.Or(r.ChangedIn, r.Until) }

// RollbackProgress is what an app's record has for the sake of rollbacks.
type RollbackProgress struct {
	// Baseline is that of the released target.
	Baseline
	// Untouched is set for as long as no operation can have changed what the app was released with. A resync does not.
	Untouched bool `json:"untouched,omitempty"`
	// OnceNeeded are former dependencies, which what it is rolled back to may use.
	OnceNeeded []string `json:"onceNeeded,omitempty"`
}

// maxPast is how many earlier targets an app can be rolled back to.
const maxPast = 5

// PastWith returns what the app has had, the oldest first, given what it has now and by which release.
func (r *Record) PastWith(deployed Target, release int64) []Replaced {
	// A hook may be all that a release has changed.
	isTouched := !r.Untouched || r.SyncOwed && r.Failure != nil
	switch {
	case r.RolledBack:
		return r.Past
	case !r.hasPassedTarget():
		return nil
	case !r.Unverified || !isTouched || deployed.Equal(r.Released()):
		return r.Past
	}
	return append(slices.Clone(r.Past), Replaced{Until: release, Target: r.Released(), First: r.First, Baseline: r.Baseline})
}

// HasReplaced reports revisions that the app was released with before its present ones.
func (r *Record) HasReplaced(revisions []string) bool {
	return slices.ContainsFunc(r.Past, func(replaced Replaced) bool {
		return slices.Equal(replaced.Revisions, revisions) || slices.Equal(replaced.First.Revisions, revisions)
	})
}

// hasPassedTarget is false for a new app, and after a rollback to a revision.
func (r *Record) hasPassedTarget() bool { return r.Released().Known() && r.Spec != "" }

// KeepPast notes what the attempt that is about to pass has replaced.
func (r *Record) KeepPast() {
	past := r.PastWith(r.Attempt.Target, r.Attempt.Release)
	switch {
	case !r.hasPassedTarget():
		r.KnownFrom = r.Attempt.Release
	case len(past) == len(r.Past):
		return
	case len(past) > maxPast:
		r.KnownFrom = past[0].Until
		past = past[1:]
	}
	r.Past = past
	r.First = Target{}
	r.TakenOver = nil
}

// Touch is for an operation that may give the app something other than it was released with. release is the first that is known to have that, or 0.
func (r *Record) Touch(release int64) {
	if r.Untouched {
		r.Untouched = false
		r.ChangedIn = release
	}
}

// TakeStock takes the keys of the released target's resources that hold no data.
func (r *Record) TakeStock(stateless []string) { r.Stateless = stateless }

// TakeOver notes a resource that the app is to get from another.
func (r *Record) TakeOver(resource argoapi.ResourceRef) {
	if r.Released().Known() && !slices.Contains(r.TakenOver, resource) {
		r.TakenOver = append(slices.Clone(r.TakenOver), resource)
	}
}

// returnToPast makes its last entry what the app was released with, so that a fix which fails can be rolled back in turn.
func (r *Record) returnToPast() {
	last := r.Past[len(r.Past)-1]
	r.Past = r.Past[:len(r.Past)-1]
	r.Revisions = last.Revisions
	r.Spec = last.Spec
	r.First = last.First
	r.Baseline = last.Baseline
	if r.Untouched {
		r.ChangedIn = 0
	}
}
