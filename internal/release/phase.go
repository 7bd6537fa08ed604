package release

import "github.com/syncdag/syncdag/api/v1alpha1"

// phase is how far what an app has deployed can be trusted. Only a verified app lets those after it sync.
type phase int

const (
	// verified has no sync that is yet to be seen Ready and to pass its gates.
	verified phase = iota
	// unverified has one.
	unverified
	// handSynced was synced by a person, and a refresh has yet to tell whether to its target.
	handSynced
	// rolledBack stays as it is until a person resumes it.
	rolledBack
	// failed has a sync, a step or a gate that failed.
	failed
)

// event is something that changes an app's phase.
type event int

const (
	syncBegan event = iota
	handSyncBegan
	foundOnTarget
	foundRolledBack
	gatesOwed
	stepPassed
	stepFailed
	resumed
)

// transitions lists every change of phase. Any other event leaves the phase as it is.
var transitions = map[phase]map[event]phase{
	verified:   {syncBegan: unverified, handSyncBegan: handSynced, foundRolledBack: rolledBack, stepFailed: failed, gatesOwed: unverified},
	unverified: {handSyncBegan: handSynced, foundRolledBack: rolledBack, stepFailed: failed, stepPassed: verified},
	failed:     {syncBegan: unverified, handSyncBegan: handSynced, foundRolledBack: rolledBack, stepPassed: verified},
	handSynced: {syncBegan: unverified, foundOnTarget: unverified, foundRolledBack: rolledBack, resumed: unverified},
	rolledBack: {resumed: unverified},
}

func phaseOf(record *v1alpha1.AppStatus) phase {
	switch {
	case record.RolledBack:
		return rolledBack
	case record.OffTarget:
		return handSynced
	case record.Failure != nil:
		return failed
	case record.Unverified:
		return unverified
	}
	return verified
}

// apply is the one place where a record's phase changes.
func apply(record *v1alpha1.AppStatus, what event) {
	next, changes := transitions[phaseOf(record)][what]
	if !changes {
		return
	}
	record.RolledBack, record.OffTarget, record.Unverified = next == rolledBack, next == handSynced, next == unverified || next == handSynced
	if record.Failure = nil; next == failed {
		record.Failure = &v1alpha1.Failure{}
	}
}

// applyFailure is apply for stepFailed, which has a cause to keep.
func applyFailure(record *v1alpha1.AppStatus, failure v1alpha1.Failure) {
	if apply(record, stepFailed); phaseOf(record) == failed {
		record.Failure = &failure
	}
}
