package release

import (
	"slices"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// While a change waits for approval, the app differs anyway, and no run can heal it. So drift is told by
// a difference that grows with no new change, and is healed by an operation of its own at the released revision.

func (m member) noteDrift() {
	drift := &m.record.Approval.Drift
	if !m.app.StatusIsCurrent() || m.app.ErrorCondition() != "" {
		return
	}
	changed, _ := m.app.Differing()
	compared, missing := argoapi.Hash(append([]string{m.app.SpecHash()}, m.app.Revisions()...)...), m.app.Status.Health.Status == argoapi.Missing
	worse := compared == drift.Compared && (len(changed) > drift.Differing || missing && !drift.Missing)
	selfHeals := m.app.Automated().SelfHeal && !m.syncedByOthers() && m.hasChange() && changed != nil
	drift.Compared, drift.Differing, drift.Missing = compared, len(changed), missing
	drift.HealOwed = (drift.HealOwed || worse) && selfHeals && m.holdsRelease()
}

func (m member) noteHealBegan() {
	if approval := m.record.Approval; approval != nil && approval.Drift.HealOwed {
		approval.Drift.HealOwed = false
		m.noteAttempt()
	}
}

// mayHeal applies the guard to a heal that is in no run.
func (m member) mayHeal() bool {
	stopped := m.suspended() || m.spec().Suspend || m.closedWindow() != "" || m.phase() == handSynced
	aboutToBeSynced := m.granted() != nil || m.record.Run != 0 && m.part().Phase != Queued && !m.part().awaitsApproval()
	if _, why := m.unfit(); why != "" || stopped || aboutToBeSynced {
		return false
	}
	return !slices.ContainsFunc(m.node.Needs, func(id string) bool { return m.notReady(id) != "" }) && m.clearanceByAncestors() == clearance{}
}

// startHeals also says when to look again.
func (r *round) startHeals() (effects []Effect, wake time.Time) {
	for _, id := range r.Layout.Apps {
		m := r.member(id)
		if m.record.Approval == nil || !m.record.Approval.Drift.HealOwed {
			continue
		}
		released := m.app.WithSources(m.app.LastOperation().Sources(), m.record.Spec)
		switch {
		case released == nil:
		case m.backoffEnds().After(r.now) || !m.mayHeal():
			wake = earliest(wake, r.now.Add(windowsRecheck))
		default:
			operation := pinnedOperation(released, PlanID(string(r.AppGraph.UID), m.record.EndedRun), argoapi.KindHeal, m.record.Spec, m.record.Revisions)
			operation.Sync.Resources, _ = m.app.Differing()
			operation.Sync.SyncOptions, operation.Retry = slices.Concat(operation.Sync.SyncOptions, hooksOnly), argoapi.Retry{}
			effects = append(effects, Restore{m.app, operation})
		}
	}
	return effects, wake
}
