package status

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// States are all that an app can be in, the worst first.
var States = []v1alpha1.State{
	v1alpha1.StateFailed, v1alpha1.StateInvalid, v1alpha1.StateRunning, v1alpha1.StateDue,
	v1alpha1.StateWaiting, v1alpha1.StateSuspended, v1alpha1.StateReleased,
}

// Reasons of a stall that is no single app's state.
const (
	ReasonInvalidSpec = "InvalidSpec"
	// ReasonDeletionWaits is that of an AppGraph which is deleted, and whose hold still keeps something out.
	ReasonDeletionWaits = "DeletionWaits"
	// ReasonReconcilePanicked and ReasonReconcileOverran are faults of the controller's own.
	ReasonReconcilePanicked = "ReconcilePanicked"
	ReasonReconcileOverran  = "ReconcileOverran"
	reasonLoop              = "Loop"
	reasonEngineStalled     = "EngineStalled"
	reasonHoldStalled       = "HoldStalled"
	reasonPruneStalled      = "PruneStalled"
	reasonSetAppsLeftOut    = "SetAppsLeftOut"
	reasonBlocked           = "Blocked"
	reasonBeyondBudget      = "BeyondBudget"
	reasonRolledBack        = "RolledBack"
)

// reasonPruning is that of a graph whose apps are all released, and that has yet to prune.
const reasonPruning = "Pruning"

// IsReady reads the condition.
func IsReady(status v1alpha1.AppGraphStatus) bool {
	return meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady)
}

func setCondition(status *v1alpha1.AppGraphStatus, generation int64, now time.Time, kind string, holds bool, reason, message string) {
	condition := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: reason, Message: message, ObservedGeneration: generation, LastTransitionTime: metav1.NewTime(now)}
	if holds {
		condition.Status = metav1.ConditionTrue
	}
	status.ObservedGeneration, status.Conditions = generation, slices.Clone(status.Conditions)
	meta.SetStatusCondition(&status.Conditions, condition)
}

func (r Round) setCondition(kind string, holds bool, reason, message string) {
	setCondition(&r.Status, r.Snapshot.AppGraph.Generation, r.Now, kind, holds, reason, message)
}

// Halted returns a status that says that the whole AppGraph releases nothing, with its records as they were.
func Halted(status v1alpha1.AppGraphStatus, generation int64, now time.Time, reason, message string) v1alpha1.AppGraphStatus {
	setCondition(&status, generation, now, v1alpha1.ConditionReady, false, reason, message)
	setCondition(&status, generation, now, v1alpha1.ConditionStalled, true, reason, message)
	setCondition(&status, generation, now, v1alpha1.ConditionReconciling, false, reason, "")
	return status
}

// DescribeRefusal is Describe for an AppGraph that cannot be acted on.
func (r Round) DescribeRefusal() {
	snapshot := r.Snapshot
	r.Status = Halted(r.Status, snapshot.AppGraph.Generation, r.Now, ReasonInvalidSpec, snapshot.Refusal)
	if snapshot.Hold.Trouble != "" {
		r.setCondition(v1alpha1.ConditionOrdered, false, "HoldIncomplete", argoapi.OneLine(snapshot.Hold.Trouble))
	} else if holdWasLifted := snapshot.Status.Hold != nil && snapshot.Hold.Status == nil; holdWasLifted {
		r.setCondition(v1alpha1.ConditionOrdered, false, "NotHeld", "the hold has been lifted, so Argo CD syncs the automated apps by itself")
	}
}

// records yields those of the selected apps and the rings, sorted by name.
func (r Round) records(yield func(*model.App, *record.Record) bool) {
	for _, a := range r.ByName {
		if !yield(a, a.Record) {
			return
		}
	}
}

// setConditions derives them from the records.
func (r Round) setConditions() {
	byState := map[v1alpha1.State][]string{}
	released := 0
	for a, rec := range r.records {
		if a.IsRing() && rec.State == v1alpha1.StateReleased {
			continue
		}
		if rec.State == v1alpha1.StateReleased {
			released++
		}
		if !rec.PassedOver || rec.State == v1alpha1.StateRunning {
			byState[rec.State] = append(byState[rec.State], rec.Name)
		}
	}
	r.Status.Released = fmt.Sprintf("%d/%d", released, len(r.Apps))
	r.Status.ManagedBy = r.manager()
	reason, message := r.headline(byState)
	ready := reason == string(v1alpha1.StateReleased)
	stalled := byState[v1alpha1.StateFailed] != nil || byState[v1alpha1.StateInvalid] != nil
	barred := r.stalledByBar()
	if stall, why := r.stall(barred); stall != "" && !stalled {
		ready, stalled, reason, message = false, true, stall, argoapi.OneLine(why)
	}
	if barred != nil && byState[v1alpha1.StateFailed] != nil && r.needsSkip(barred) {
		reason, message = guard.Barred.Name, argoapi.OneLine(r.describeBar(barred))
	}
	if loop := r.loop(); loop != "" && !ready {
		stalled, reason, message = true, reasonLoop, loop
	}
	aboutToStart := byState[v1alpha1.StateDue] != nil && !model.Paused(*r.Spec())
	r.setCondition(v1alpha1.ConditionReady, ready, reason, message)
	r.setCondition(v1alpha1.ConditionReconciling, byState[v1alpha1.StateRunning] != nil || aboutToStart || reason == reasonPruning, reason, "")
	if !stalled {
		message = ""
	}
	r.setCondition(v1alpha1.ConditionStalled, stalled, reason, message)
	r.setOrdered()
	r.setEngineCondition()
	r.setSuspendedCondition()
}

// stall finds what needs a person although no app has failed. barred is the app that is stalledByBar, or nil.
func (r Round) stall(barred *model.App) (reason, message string) {
	if message := r.engineStall(); message != "" {
		return reasonEngineStalled, message
	}
	for a, rec := range r.records {
		if r.Prunings[a].Stalled {
			return reasonPruneStalled, a.ID + " " + rec.Pruning
		}
	}
	for a, rec := range r.records {
		if rec.RolledBack && rec.State == v1alpha1.StateSuspended && !rec.PassedOver {
			return reasonRolledBack, rec.Sentence() + wayPastPin(a)
		}
	}
	if barred != nil {
		return guard.Barred.Name, r.describeBar(barred)
	}
	if message := r.ringStall(); message != "" {
		return reasonBeyondBudget, message
	}
	if r.Snapshot.Hold.Stall != "" {
		return reasonHoldStalled, r.Snapshot.Hold.Stall
	}
	for _, id := range r.Snapshot.Layout.SetAppsLeftOut {
		leftOut := r.Nodes[id]
		if leftOut == nil || leftOut.Record != nil || leftOut.SyncedByOthers() || !leftOut.Live.Differs(false) {
			continue
		}
		for a, rec := range r.records {
			if rec.WaitsFor == id {
				return reasonSetAppsLeftOut, a.ID + " waits for " + id + ", which comes from an ApplicationSet and is not released; set spec.includeSetApps"
			}
		}
	}
	return r.blocked()
}

// blocked finds an app that auto-sync would ship, and that waits for one which only a person can move.
func (r Round) blocked() (reason, message string) {
	for a, rec := range r.records {
		other := r.Nodes[rec.WaitsFor]
		if other == nil || other.Record == nil || other.IsRing() || rec.PassedOver {
			continue
		}
		if other.StaysPaused() {
			return reasonBlocked, fmt.Sprintf("%s waits for %s, which %s; resume that, or pass the app over with `%s`", a.ID, other.ID, other.Doing, r.SkipCommand(other.ID))
		}
		if rec.State != v1alpha1.StateWaiting {
			continue
		}
		if block := r.Choices[other].Block; block.Blocks() && block.Reason.NeedsAsking && other.Busy() {
			return reasonBlocked, a.ID + " waits for " + other.ID + ", which " + block.Clause() + "; or pass it over with `" + r.SkipCommand(other.ID) + "`"
		}
		health := other.Live.Status.Health.Status
		if other.Record.State == v1alpha1.StateReleased && health != argoapi.Healthy && health != argoapi.Progressing {
			return reasonBlocked, fmt.Sprintf("%s waits for %s, which is %s; repair it, or pass it over with `%s`", a.ID, other.ID, health, r.SkipCommand(other.ID))
		}
	}
	return "", ""
}

// wayPast names the command that lets the apps go on which wait for one that is Failed or Invalid. A person's own stop needs none.
func (r Round) wayPast(a *model.App) string {
	failure := a.Record.Failure
	if a.Node.Fault != nil || failure != nil && failure.Final || a.IsOutsideOrder() {
		return ""
	}
	if a.Cluster != nil {
		return "; its ring goes on once it is mended, or after `" + skipCommand(r.Name(), a.Cluster.Title) + "`"
	}
	for _, other := range r.Apps {
		if other.Record.WaitsFor == a.ID && other.UnappliedBy() != a || other.Record.Pruning != "" && a.Record.State == v1alpha1.StateInvalid {
			return "; the apps that wait for it go on once it is mended, or after `" + r.SkipCommand(a.ID) + "`"
		}
	}
	return ""
}

func (r Round) headline(byState map[v1alpha1.State][]string) (reason, message string) {
	worst := slices.IndexFunc(States, func(state v1alpha1.State) bool { return byState[state] != nil })
	if worst < 0 && len(r.Apps) > 0 {
		return "PassedOver", "every app is passed over"
	}
	if worst < 0 {
		return "NoApps", "no Application is selected"
	}
	state, apps := States[worst], byState[States[worst]]
	switch {
	case state == v1alpha1.StateDue && model.Paused(*r.Spec()):
		apps = slices.DeleteFunc(apps, v1alpha1.IsRing)
		return "Paused", fmt.Sprintf("%d apps would be released: %s", len(apps), ordering.Some(apps))
	case state == v1alpha1.StateRunning && r.atApproval() != nil:
		return string(state), "waits for a person to approve " + ordering.Some(r.atApproval())
	case state == v1alpha1.StateRunning && slices.ContainsFunc(apps, v1alpha1.IsRing):
		return string(state), r.Nodes[apps[slices.IndexFunc(apps, v1alpha1.IsRing)]].Record.Sentence()
	case state == v1alpha1.StateRunning:
		return string(state), "releasing " + ordering.Some(apps)
	case state == v1alpha1.StateFailed || state == v1alpha1.StateInvalid:
		// One that others wait for comes first.
		first := r.Nodes[apps[max(slices.IndexFunc(apps[:min(len(apps), 20)], func(id string) bool { return r.wayPast(r.Nodes[id]) != "" }), 0)]]
		return string(state), first.Record.Sentence() + r.wayPast(first)
	case state == v1alpha1.StateWaiting:
		// One with a reason of its own, such as a window, comes first.
		hasOwnReason := func(id string) bool { return r.Nodes[id].Record.Reason != "" && r.Nodes[id].Record.WaitsFor == "" }
		return string(state), r.Nodes[apps[max(slices.IndexFunc(apps, hasOwnReason), 0)]].Record.Sentence()
	case state != v1alpha1.StateReleased:
		return string(state), r.Nodes[apps[0]].Record.Sentence()
	}
	for _, rec := range r.records {
		if rec.Message != "" && !rec.PassedOver {
			return "AppNotReady", rec.Sentence()
		}
	}
	for _, rec := range r.records {
		if rec.Pruning != "" {
			return reasonPruning, rec.Sentence()
		}
	}
	if troubled := r.troubled(); len(troubled) > 0 {
		return "PassedOver", "all is released but these clusters, which catch up once they can: " + describeClusters(troubled)
	}
	if len(apps) < len(r.Apps) {
		return string(state), fmt.Sprintf("%d apps are released, and the others are passed over: %s", len(apps), ordering.Some(r.passedOver()))
	}
	return string(state), fmt.Sprintf("all %d apps are released", len(apps))
}

func (r Round) passedOver() (apps []string) {
	for a, rec := range r.records {
		if rec.PassedOver {
			apps = append(apps, a.ID)
		}
	}
	return apps
}

// atApproval names the apps at an approve gate, each with its revision and its release.
func (r Round) atApproval() (apps []string) {
	for a, rec := range r.records {
		if rec.AwaitsApproval() {
			apps = append(apps, fmt.Sprintf("%s at %s (release %d)", a.ID, argoapi.Short(rec.Approval.AskedFor), rec.Approval.Release))
		}
	}
	return apps
}

// manager returns the app of the graph that manages the AppGraph itself, if any.
func (r Round) manager() string {
	for _, a := range r.Sorted {
		if a.Live != nil && a.OwnResource() != nil {
			return a.ID
		}
	}
	return ""
}

// loop describes a wait that nothing can end, or returns "". A cycle within the order is a fault of its apps instead.
func (r Round) loop() string {
	if manager := r.Status.ManagedBy; manager != "" && r.Snapshot.HealthWaitsForOwnAppGraph && r.Nodes[manager].Live.Status.Health.Status != argoapi.Healthy {
		return fmt.Sprintf("%s waits for the health of this AppGraph, which waits for %[1]s; apply this release's deploy/argocd-health.yaml", manager)
	}
	waitsFor := func(id string) string {
		if r.Snapshot.Layout.Selects(id) {
			return r.Nodes[id].Record.WaitsFor
		}
		return ptr.Deref(r.Snapshot.OthersRecord(id), v1alpha1.AppStatus{}).WaitsFor
	}
	for a, rec := range r.records {
		if rec.WaitsFor == "" || r.Snapshot.Layout.Selects(rec.WaitsFor) {
			continue
		}
		path := []string{a.ID}
		for next := rec.WaitsFor; next != "" && !slices.Contains(path[1:], next); next = waitsFor(next) {
			path = append(path, next)
			if next == a.ID {
				return "apps of several AppGraphs wait for each other: " + strings.Join(path, " → ") + "; remove one of these dependencies"
			}
		}
	}
	return ""
}
