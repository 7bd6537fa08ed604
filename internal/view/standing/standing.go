// Package standing words where an AppGraph and its apps stand, for the terminal and the browser alike.
package standing

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/status"
)

// The states that a record's own does not tell apart.
const (
	NeedsApproval = "NeedsApproval"
	Queued        = "Queued"
)

// NotLookedAt is said of an AppGraph with no status.
const NotLookedAt = "the controller has not looked at it yet; run `syncdag check`"

// State tells the apps that are at work from those that only have a part in a run.
func State(record v1alpha1.AppStatus) string {
	switch {
	case record.AwaitsApproval():
		return NeedsApproval
	case record.State == v1alpha1.StateRunning && (record.WaitsFor != "" || record.Reason == v1alpha1.ReasonQueued):
		return Queued
	}
	return string(record.State)
}

// Revisions shows the released ones, with those that failed or were last synced where they are others.
func Revisions(record v1alpha1.AppStatus) string {
	released := argoapi.Short(record.Revisions)
	switch failure := record.Failure; {
	case failure != nil && failure.Revision != "" && failure.Revision != released:
		return fmt.Sprintf("%s (failed: %s)", cmp.Or(released, "none"), failure.Revision)
	case record.LastSynced != "":
		return fmt.Sprintf("%s (synced: %s)", cmp.Or(released, "none"), record.LastSynced)
	}
	return released
}

// MayRetry reports whether an app has a failure that a person can have tried again.
func MayRetry(record v1alpha1.AppStatus) bool {
	awaitsItsCluster := record.Unreachable && (record.Failure != nil || record.PendingSince != nil)
	return record.State == v1alpha1.StateFailed || awaitsItsCluster
}

// Warnings are what a reader of an AppGraph's status must know besides.
func Warnings(appGraph *v1alpha1.AppGraph) (warnings []string) {
	if appGraph.Status.ObservedGeneration != appGraph.Generation {
		warnings = append(warnings, "this is from before its last edit; is the controller running?")
	}
	if appGraph.Spec.Suspend {
		warnings = append(warnings, fmt.Sprintf("it is suspended; `syncdag resume %s` lets it go on", appGraph.Name))
	}
	for _, kind := range []string{v1alpha1.ConditionWorkflowSuspended, v1alpha1.ConditionOrdered, v1alpha1.ConditionEngineDown} {
		if condition := meta.FindStatusCondition(appGraph.Status.Conditions, kind); condition != nil && condition.Message != "" {
			warnings = append(warnings, condition.Message)
		}
	}
	for _, skip := range appGraph.Spec.Skip {
		skipped := skip.App + skip.Cluster
		if record := appGraph.Status.AppOn(skip.Cluster); record != nil {
			skipped = record.ClusterTitle()
		}
		warnings = append(warnings, fmt.Sprintf("nothing waits for %s: %s", skipped, skip.Reason))
	}
	return warnings
}

// Explain follows what an app waits for. diagnose adds to the message of the root cause.
func Explain(ctx context.Context, appGraph *v1alpha1.AppGraph, id string, diagnose func(context.Context, []v1alpha1.AppStatus)) status.Explanation {
	diagnosed := *appGraph
	chain := status.Explain(appGraph, id).Chain
	diagnose(ctx, chain[len(chain)-1:])
	diagnosed.Status.Apps = chain
	return status.Explain(&diagnosed, id)
}

// WithoutController marks an explanation as old. absence says that no controller is running.
func WithoutController(why status.Explanation, absence string) status.Explanation {
	why.Sentence, why.Remedy = absence+". What it last said: "+why.Sentence, "Start the controller first."
	return why
}
