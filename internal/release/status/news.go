package status

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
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

// Events has one for each app that newly needs a person, and one for a release that is complete.
func (r Round) Events() (events []Event) {
	for a, rec := range r.records {
		needsPerson := rec.State == v1alpha1.StateFailed || rec.State == v1alpha1.StateInvalid || rec.State == v1alpha1.StateSuspended && rec.RolledBack
		if needsPerson && a.Stored.State != rec.State {
			events = append(events, Warning("App"+string(rec.State), rec.Sentence()))
		}
		if r.Prunings[a].Stalled && a.Stored.Pruning != rec.Pruning {
			events = append(events, Warning(reasonPruneStalled, a.ID+" "+rec.Pruning))
		}
	}
	for _, a := range r.newlyUnreachable() {
		events = append(events, Warning("ClusterUnreachable", describeUnreachable(a)))
	}
	for _, bypass := range r.Bypasses {
		events = append(events, Warning("Bypassed", bypass.App+" "+DescribeBypass(bypass)))
	}
	if r.Dismissal != "" {
		events = append(events, Warning("DepartureSkipped", r.Dismissal))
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
