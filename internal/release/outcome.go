package release

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// cacheLag is how long an app may take to show a sync that its step has reported.
const cacheLag = 10 * time.Second

// unproven reports a part that has passed although the app shows nothing of the sync that it needed. A node's phase is no proof.
func (m member) unproven() bool {
	part := m.part()
	untouched := m.app.LastOperation().Is(part.Target.Operation) && !part.Target.Unsettled
	needed := part.Target.Action == Sync && !part.Target.Same && part.Target.differs(m.app, false) && !part.Target.MovedOn(m.app)
	return part.Phase == Passed && untouched && (needed || part.Target.Action == RollBack)
}

// notePart takes the outcome of the app's part in a run, once it has one.
func (m member) notePart() {
	record, part := m.record, m.part()
	withdrawn := part.active() && part.Target.Withdrawn != "" && part.GivesWay && !m.begun()
	switch {
	case record.Run == 0, part.active() && !withdrawn, m.unproven() && m.now.Before(part.Ended.Add(cacheLag)):
		return
	case part.Phase == Gone || withdrawn || m.unproven():
		record.Run = 0
		return
	case part.Target.Action == RollBack:
		// Its operation tells whether the app was rolled back. If not, all is as before.
	case part.Target.Action == Heal:
		m.noteAttempt()
	case part.Phase == Passed:
		m.notePassed(part.Target)
	default:
		m.noteFailedPart(part)
	}
	record.EndedRun, record.Run = record.Run, 0
}

func (m member) notePassed(target Target) {
	if m.phase() == rolledBack {
		return
	}
	if notice, synced := m.noticeOfRelease(target); synced {
		m.released = append(m.released, notice)
	}
	m.noteReleased(target.Revisions, target.Spec)
	m.noteLastingDifference(target)
	m.record.Attempts, m.record.AttemptedAt = 0, nil
	// Gates may have outlasted the step, and someone may have synced since.
	last := m.app.LastOperation()
	if syncedSince := last.Full() && !last.RefusedRollback() && last.Run() != m.run().PlanID && !last.Is(target.Operation); syncedSince {
		return
	}
	if apply(m.record, stepPassed); !slices.Equal(m.part().After, gateNames(m.node.Policy.After)) {
		apply(m.record, gatesOwed)
	}
}

// noteReleased moves the record to some revisions, and keeps those of its last sync if they are others.
func (m member) noteReleased(revisions []string, spec string) {
	synced := cmp.Or(m.record.LastSynced, argoapi.Short(m.record.Revisions))
	if last := m.app.LastOperation(); last.Succeeded() && last.Full() {
		synced = argoapi.Short(last.Revisions())
	}
	if synced == argoapi.Short(revisions) {
		synced = ""
	}
	m.record.Revisions, m.record.Spec, m.record.LastSynced, m.record.PendingSince = revisions, spec, synced, nil
	m.noteReleaseOfOffers(revisions, spec)
}

// noteLastingDifference keeps what still differs after a step's sync. A later commit hides that, and leaves the record as it is.
func (m member) noteLastingDifference(target Target) {
	last := m.app.LastOperation()
	if target.MovedOn(m.app) || last.Run() != m.run().PlanID || !m.app.SyncedTo(target.Revisions) {
		return
	}
	if m.wasExpectedInVain(last) && !m.app.SyncChangedNothing() {
		m.countSync()
	}
	if m.record.LastingDifference = ""; target.Accept.OutOfSync || !m.app.Differs(false) {
		m.record.LastingDifference = m.app.Difference(m.prunes())
	}
}

func (m member) noteFailedPart(part Part) {
	target, last := part.Target, m.app.LastOperation()
	var (
		syncReachedTarget = last.Full() && m.app.Targets(target.Revisions) && (!target.Force || last.Run() == m.run().PlanID)
		nothingToSync     = !target.Force && !m.app.NeverSynced() && !m.app.Differs(false) || target.Action == Wait
		// What the sync has left over may be in the way of what replaces it. The next attempt prunes as it syncs.
		pruningMayHelp = target.DefersPrune && !m.pruneMustWait() && last.FailedHook() == "" && m.app.Leftovers() != nil
	)
	m.noteAttempt()
	m.noteFailureOfOffer(part)
	applyFailure(m.record, v1alpha1.Failure{
		Target: m.attempt(target.Revisions, target.Spec), Revision: argoapi.Short(target.Revisions), Message: part.Message, Final: part.Final,
		Tried: (syncReachedTarget || nothingToSync) && !m.worthRepeating() && !pruningMayHelp,
	})
}

// worthRepeating gives a sync that an outage cut short a few more chances at the same revision.
func (m member) worthRepeating() bool {
	const mostAttempts = 5
	return m.app.LastOperation().Interrupted() && m.record.Attempts < mostAttempts
}

func (m member) noteAttempt() {
	if at := m.record.AttemptedAt; at != nil && m.now.Sub(at.Time) > 2*max(longestBackoff, m.periodicPause(m.record.Attempts)) {
		m.record.Attempts = 0
	}
	m.record.Attempts++
	m.record.AttemptedAt = &metav1.Time{Time: m.now}
}

// notePlanError makes an app that Argo CD will not refresh back off like a failed step.
func (m member) notePlanError() {
	target, _ := m.freshTarget(m.id)
	if final := m.phase() == failed && m.record.Failure.Final; target.Error != "" && m.app.ErrorCondition() == "" && m.record.Run == 0 && !final {
		m.noteUnstarted(target.Error)
	}
}

// noteUnstarted records a failure that came before any step.
func (m member) noteUnstarted(why string) {
	m.noteAttempt()
	applyFailure(m.record, v1alpha1.Failure{Target: m.nextAttempt(), Revision: argoapi.Short(m.app.Revisions()), Message: argoapi.OneLine(why)})
}
