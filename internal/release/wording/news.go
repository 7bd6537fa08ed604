package wording

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
)

// Event is a Kubernetes Event.
type Event struct{ Type, Reason, Message string }

// Reasons of the Events that are also counted.
const (
	ReasonRunStarted = "RunStarted"
	ReasonAppFailed  = "App" + string(v1alpha1.StateFailed)
)

// Normal makes an Event.
func Normal(reason, message string) Event {
	return Event{corev1.EventTypeNormal, reason, argoapi.OneLine(message)}
}

// Warning makes an Event.
func Warning(reason, message string) Event {
	return Event{corev1.EventTypeWarning, reason, argoapi.OneLine(message)}
}

// Notice is news for the AppGraph's subscribers. An attempt that was superseded makes none.
type Notice struct {
	Trigger string
	// App is empty for a stall that is no single app's.
	App       string
	Revisions string
	Cause     string
	// LeadTime is how long a released change had been known.
	LeadTime time.Duration
}

// The triggers of a Notice.
const (
	OnFailed         = "on-failed"
	OnApprovalNeeded = "on-approval-needed"
	OnStalled        = "on-stalled"
	OnReleased       = "on-released"
	OnBypassed       = "on-bypassed"
	OnComplete       = "on-complete"
	OnRolledBack     = "on-rolled-back"
	OnUnreachable    = "on-unreachable"
)

// Events has one for each app that newly needs a person, and one for a release that is complete.
func (r Round) Events() (events []Event) {
	for a, record := range r.records {
		needsPerson := record.State == v1alpha1.StateFailed || record.State == v1alpha1.StateInvalid || record.State == v1alpha1.StateSuspended && record.RolledBack
		if needsPerson && a.Stored.State != record.State {
			events = append(events, Warning("App"+string(record.State), record.Sentence()))
		}
		if r.Prunings[a].Stalled && a.Stored.Pruning != record.Pruning {
			events = append(events, Warning(reasonPruneStalled, a.ID+" "+record.Pruning))
		}
	}
	for _, a := range r.newlyUnreachable() {
		events = append(events, Warning("ClusterUnreachable", describeUnreachable(a)))
	}
	for _, bypass := range r.Bypasses {
		events = append(events, Warning("Bypassed", bypass.App+" "+DescribeBypass(bypass)))
	}
	if IsReady(r.Status) && !IsReady(r.Snapshot.Status) {
		events = append(events, Normal("Released", r.Status.Released+" apps are released"))
	}
	return events
}

// DescribeBypass is a clause about its app.
func DescribeBypass(bypass model.Bypass) string {
	clause := "was synced"
	if bypass.Partial {
		clause += " in part"
	}
	clause += " to " + argoapi.Short(bypass.Revisions) + " by " + bypass.By + ", outside its AppGraph"
	if bypass.WaitedFor != "" {
		clause += ", while it waited for " + bypass.WaitedFor
	}
	if bypass.Gates != nil {
		clause += ", past its gates " + strings.Join(bypass.Gates, ", ")
	}
	return argoapi.OneLine(clause)
}

// Notices tells what the round has changed.
func (r Round) Notices() (notices []Notice) {
	for _, released := range r.Released {
		revisions := argoapi.Short(released.Revisions)
		notices = append(notices, Notice{OnReleased, released.App, revisions, released.App + " is released at " + revisions, released.LeadTime})
	}
	for _, bypass := range r.Bypasses {
		notices = append(notices, Notice{Trigger: OnBypassed, App: bypass.App, Revisions: argoapi.Short(bypass.Revisions), Cause: bypass.App + " " + DescribeBypass(bypass)})
	}
	if r.Complete != nil {
		revisions := argoapi.Short(r.Nodes[r.Complete[0]].Record.Revisions)
		notices = append(notices, Notice{Trigger: OnComplete, Revisions: revisions, Cause: fmt.Sprintf("every app has passed release %d, which changed %s", r.CompleteAt, ordering.Some(r.Complete))})
	}
	for _, a := range r.newlyUnreachable() {
		notices = append(notices, Notice{Trigger: OnUnreachable, App: a.Ring.ID, Cause: describeUnreachable(a)})
	}
	// One cause, such as a repository that is away, can make every app Invalid.
	toldOfInvalid := slices.ContainsFunc(r.Snapshot.Status.Apps, func(record v1alpha1.AppStatus) bool { return record.State == v1alpha1.StateInvalid })
	for _, a := range r.Recorded {
		record, before := a.Record, a.Stored
		tell := func(trigger, revisions string) {
			notices = append(notices, Notice{Trigger: trigger, App: a.ID, Revisions: revisions, Cause: record.Sentence()})
		}
		switch {
		case before.Rollback == v1alpha1.RollbackRunning && record.Rollback != "" && !a.IsUndoing():
			tell(OnRolledBack, argoapi.Short(record.Undo.Revisions))
		case a.Blamed != nil && record.Failure != nil && record.State != v1alpha1.StateFailed && (a.IsUndoing() || a.IsRing() && a.Ring.Halted):
			notices = append(notices, Notice{Trigger: OnFailed, App: a.ID, Revisions: record.Failure.Revision, Cause: a.ID + " " + record.Failure.Message})
		case record.State == v1alpha1.StateFailed && before.State != record.State:
			tell(OnFailed, record.Failure.Revision)
		case asksAnew(before, &record.AppStatus):
			cause := record.Sentence() + ". " + approveAdvice(r.Name(), &record.AppStatus)
			notices = append(notices, Notice{Trigger: OnApprovalNeeded, App: a.ID, Revisions: argoapi.Short(record.Approval.AskedFor), Cause: cause})
		case record.State == v1alpha1.StateInvalid && !toldOfInvalid:
			tell(OnStalled, argoapi.Short(a.Revisions))
			toldOfInvalid = true
		}
	}
	now := meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionStalled)
	before := meta.FindStatusCondition(r.Snapshot.Status.Conditions, v1alpha1.ConditionStalled)
	known := before != nil && before.Status == now.Status && before.Reason == now.Reason
	if isAnAppsState := slices.Contains(States, v1alpha1.State(now.Reason)); now.Status == metav1.ConditionTrue && !known && !isAnAppsState {
		notices = append(notices, Notice{Trigger: OnStalled, Cause: now.Message})
	}
	return notices
}
