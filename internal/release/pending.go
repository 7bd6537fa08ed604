package release

import (
	"cmp"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// pending is what an app calls for, whatever may be in its way.
type pending struct {
	// why is empty where nothing is pending.
	why string
	// syncs means that a full sync is expected. force means even with no difference.
	syncs, force bool
	// inVain means that the sync is only for a difference that the last one did not remove.
	inVain bool
	// heal means that the app has only drifted, which holds up no other.
	heal bool
	// failed means that this has been tried. It is tried again at retryAt, or never if that is zero.
	failed  bool
	retryAt time.Time
}

// leads reports a sync that depends-on dependents must follow.
func (p pending) leads() bool { return p.syncs && !p.inVain }

const (
	firstBackoff   = 5 * time.Second
	longestBackoff = 10 * time.Minute
)

// backoffEnds is when a failed step or a self-heal may be repeated.
func (m member) backoffEnds() time.Time {
	if m.record.AttemptedAt == nil {
		return m.now
	}
	return m.record.AttemptedAt.Add(min(firstBackoff<<min(max(m.record.Attempts-1, 0), 10), longestBackoff))
}

// periodicPause is the one that retryAfter sets after some failures in a row, or 0.
func (m member) periodicPause(failures int) time.Duration {
	const mostDoublings = 4
	return m.node.Policy.RetryAfter.Or(0) << min(max(failures-1, 0), mostDoublings)
}

// retryTime is when a failure is tried again with nothing having changed. It is zero for never.
func (m member) retryTime(mayHaveMended bool) time.Time {
	switch failure, pause := m.record.Failure, m.periodicPause(m.record.Attempts); {
	case failure.Final:
	case !failure.Tried || mayHaveMended, pause > 0 && m.record.AttemptedAt == nil:
		return m.backoffEnds()
	case pause > 0:
		return m.record.AttemptedAt.Add(pause)
	}
	return time.Time{}
}

func (m member) resyncs() bool {
	return !m.syncedByOthers() && m.node.Policy.Resync != v1alpha1.ResyncNever
}

// followed returns a dependency that is about to be synced, if the app is to be resynced after one.
func (m member) followed() string {
	for _, id := range m.node.Needs {
		if judged := m.judgements[id]; judged != nil && judged.leads && m.resyncs() {
			return id
		}
	}
	return ""
}

func (m member) owesResync() bool { return m.newestDependencySync() > m.record.Against && m.resyncs() }

// hasChange reports a revision or a spec other than the released one.
func (m member) hasChange() bool { return !m.isAt(m.record.Revisions, m.record.Spec) }

func (m member) hasUnsyncedRevision() bool {
	return m.node.Trigger == v1alpha1.TriggerAnyRevision && m.hasChange() && m.record.Spec != "" && !m.syncedByOthers() && !m.app.SyncedTo(m.app.Revisions())
}

// hasEditedNull reports an edit that the status cannot show to have been compared, as it has no nulls.
func (m member) hasEditedNull() bool {
	hash := m.app.SpecHash()
	return m.record.Spec != hash && argoapi.WithoutNulls(m.record.Spec) == argoapi.WithoutNulls(hash)
}

// drifted reports a difference that auto-sync would repair, were we not standing in for it.
func (m member) drifted() bool {
	selfHeals := m.app.Automated().SelfHeal && !m.syncedByOthers() && !Accepts(m.node).OutOfSync
	last := m.app.LastOperation()
	return selfHeals && m.app.Differs(false) && (!last.InFlight() || last.Prune())
}

// differsAsEver reports an app whose only reason to be synced is a difference that outlasted its last sync.
func (m member) differsAsEver() bool {
	if m.record == nil || m.app == nil || m.record.LastingDifference == "" {
		return false
	}
	return m.phase() == verified && m.followed() == "" && m.record.LastingDifference == m.app.Difference(m.prunes())
}

// syncsToPrune reports whether leftovers are a reason to sync. Those that a sync has deferred already are not.
func (m member) syncsToPrune() bool {
	deferred := m.record.PruneOwed && m.record.LastingDifference == m.app.Difference(true) && !m.askedFor()
	return m.prunes() && !deferred
}

func (m member) pending() pending {
	if offer := m.granted(); offer != nil {
		return pending{why: argoapi.Short(offer.Revisions) + " was " + offer.Approved, syncs: true}
	}
	target := Target{Action: Sync, Revisions: m.app.Revisions(), Accept: Accepts(m.node)}
	difference, followed, failure := syncReason(m.app, target, m.syncsToPrune(), ""), m.followed(), m.record.Failure
	target.Force = m.owesResync() || m.hasUnsyncedRevision()
	p := pending{force: target.Force, syncs: syncReason(m.app, target, m.syncsToPrune(), followed) != ""}
	p.inVain = !p.force && m.differsAsEver()
	switch ownChange := difference != "" && m.hasChange(); {
	case followed != "" && (!ownChange || failure != nil):
		p.why = "follows " + followed
	case failure != nil && failure.Target == m.nextAttempt():
		p.why, p.failed = cmp.Or(failure.Message, "failed"), true
		driftedAtOnce := failure.Tried && !m.askedFor() && m.app.LastOperation().Succeeded() && m.drifted()
		if driftedAtOnce {
			p.heal, p.syncs, p.force = true, false, false
		}
		p.retryAt = m.retryTime(m.ready() || driftedAtOnce)
	case !m.app.StatusIsCurrent():
		p.why = "its spec is new"
	case m.phase() == handSynced:
		p.why = "it was synced by hand, perhaps to another revision"
	case ownChange, failure != nil && difference != "":
		p.why = difference
	case m.hasEditedNull():
		p.why = "its spec is new"
	case m.owesResync():
		p.why = "a dependency was synced after it"
	case m.hasUnsyncedRevision():
		p.why = "it has the new revision " + argoapi.Short(m.app.Revisions())
	case m.phase() == unverified || m.phase() == failed:
		p.why = "its last sync has yet to be seen Ready"
	case m.askedFor():
		p.why = "it was asked for"
	case m.drifted():
		return pending{why: "it has drifted", heal: true, retryAt: m.backoffEnds()}
	default:
		return pending{}
	}
	if m.askedFor() {
		p.failed, p.retryAt, p.syncs = false, time.Time{}, p.syncs && !m.askedToRollBack()
	}
	return p
}
