package release

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/templates"
)

// Notice is news for the AppGraph's subscribers. A part that was superseded makes none.
type Notice struct {
	Trigger string
	// App is empty for a stall that is no single app's.
	App       string
	Revisions string
	Cause     string
	// LeadTime is how long a released change had been known.
	LeadTime time.Duration
}

func (Notice) effect() {}

// The triggers of a Notice.
const (
	OnFailed         = "on-failed"
	OnApprovalNeeded = "on-approval-needed"
	OnStalled        = "on-stalled"
	OnReleased       = "on-released"
)

// notePendingSince starts the clock of a change's lead time.
func (m member) notePendingSince() {
	switch {
	case !m.hasChange():
		m.record.PendingSince = nil
	case m.record.PendingSince == nil:
		m.record.PendingSince = &metav1.Time{Time: m.now}
	}
}

// noticeOfRelease is for a part that has passed, before the record has moved on.
func (m member) noticeOfRelease(target Target) (Notice, bool) {
	last := m.app.LastOperation()
	syncedByOthers := target.Action == Wait && !slices.Equal(m.record.Revisions, target.Revisions) && m.app.SyncedTo(target.Revisions)
	notice := Notice{Trigger: OnReleased, App: m.id, Revisions: argoapi.Short(target.Revisions), Cause: m.id + " is released at " + argoapi.Short(target.Revisions)}
	if since := m.record.PendingSince; since != nil {
		notice.LeadTime = m.now.Sub(since.Time)
	}
	return notice, syncedByOthers || last.Run() == m.run().PlanID
}

func (r *round) notices() []Effect {
	effects, toldOfInvalid := slices.Clone(r.released), false
	for i := range r.status.Apps {
		record := &r.status.Apps[i]
		tell := func(trigger, revisions string) {
			effects = append(effects, Notice{Trigger: trigger, App: record.Name, Revisions: revisions, Cause: record.Sentence()})
		}
		switch before := recordOf(r.Status, record.Name); {
		case record.State == v1alpha1.StateFailed && before.State != record.State && record.Failure != nil:
			tell(OnFailed, record.Failure.Revision)
		case record.Gate == templates.Approve && (before.Gate != record.Gate || before.Run != record.Run):
			tell(OnApprovalNeeded, argoapi.Short(r.member(record.Name).part().Target.Revisions))
		// One cause, such as a repository that is away, can make every app Invalid.
		case record.State == v1alpha1.StateInvalid && before.State != record.State && !toldOfInvalid && !r.hadInvalidApp():
			tell(OnStalled, argoapi.Short(r.Apps[record.Name].Revisions()))
			toldOfInvalid = true
		}
	}
	if notice, stalled := r.noticeOfStall(); stalled {
		effects = append(effects, notice)
	}
	return effects
}

func (r *round) hadInvalidApp() bool {
	return slices.ContainsFunc(r.Status.Apps, func(record v1alpha1.AppStatus) bool { return record.State == v1alpha1.StateInvalid })
}

// noticeOfStall is for an AppGraph that has just stalled for a reason that is no app's state.
func (r *round) noticeOfStall() (Notice, bool) {
	now := meta.FindStatusCondition(r.status.Conditions, v1alpha1.ConditionStalled)
	before := meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionStalled)
	known := before != nil && before.Status == now.Status && before.Reason == now.Reason
	return Notice{Trigger: OnStalled, Cause: now.Message}, now.Status == metav1.ConditionTrue && !known && !slices.Contains(States, v1alpha1.State(now.Reason))
}
