package status

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
)

// Wait says why an app that Argo CD shows as OutOfSync is not being synced.
type Wait struct {
	Event Event
	// Advice also has the root cause, and what to run.
	Advice argoapi.Condition
	// InQueue means that it waits only for apps that are at work.
	InQueue bool
}

// WaitOf returns a zero Wait for an app that does not wait.
func WaitOf(appGraph *v1alpha1.AppGraph, rec *v1alpha1.AppStatus) Wait {
	sentence := whyNotSynced(appGraph, rec)
	if sentence == "" {
		return Wait{}
	}
	root := rootOf(&appGraph.Status, rec)
	wait := Wait{Event: Event{corev1.EventTypeNormal, "Release" + string(v1alpha1.StateWaiting), "AppGraph " + appGraph.Name + ": " + sentence}}
	wait.Advice = argoapi.Condition{Type: argoapi.AdviceInfo, Message: wait.Event.Message + "."}
	wait.InQueue = root.State == v1alpha1.StateRunning && root.Gate == ""
	if needsPerson(rec) {
		wait.Event.Type, wait.Event.Reason = corev1.EventTypeWarning, "Release"+string(rec.State)
	}
	if needsPerson(root) {
		wait.Advice.Type = argoapi.AdviceWarning
	}
	if root != rec && !wait.InQueue {
		wait.Advice.Message += " " + root.Sentence() + "."
	}
	if !wait.InQueue {
		wait.Advice.Message += " " + remedy(appGraph, *root)
	}
	wait.Advice.Message += " A sync by hand skips the order and the gates."
	return wait
}

func needsPerson(rec *v1alpha1.AppStatus) bool {
	return rec.State == v1alpha1.StateFailed || rec.State == v1alpha1.StateInvalid
}

func whyNotSynced(appGraph *v1alpha1.AppGraph, rec *v1alpha1.AppStatus) string {
	switch state := rec.State; {
	case state == v1alpha1.StateRunning && rec.WaitsFor != "":
		return rec.Name + " waits for " + rec.WaitsFor
	case state == v1alpha1.StateDue && appGraph.Spec.Suspend:
		return rec.Sentence() + "; the AppGraph is suspended"
	case state == v1alpha1.StateDue && model.Paused(appGraph.Spec):
		return rec.Sentence() + "; the AppGraph releases only when asked"
	case needsPerson(rec) || state == v1alpha1.StateWaiting || state == v1alpha1.StateSuspended || rec.Gate != "":
		return rec.Sentence()
	}
	return ""
}

// rootOf follows an app's waits some way, as this is done for every app, and they can form a loop.
func rootOf(status *v1alpha1.AppGraphStatus, rec *v1alpha1.AppStatus) *v1alpha1.AppStatus {
	const farthest = 100
	for range farthest {
		next := status.Record(rec.WaitsFor)
		if next == nil {
			break
		}
		rec = next
	}
	return rec
}
