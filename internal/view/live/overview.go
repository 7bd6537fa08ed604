package live

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/view/draw"
	"github.com/syncdag/syncdag/internal/view/standing"
)

// mostAttention keeps the list beside the view short enough to read.
const mostAttention = 20

func overview(state State, picture func() draw.Picture) View {
	appGraph, w := state.AppGraph, words{state.AppGraph.Namespace}
	view := View{Title: appGraph.Name, Summary: summary(appGraph.Status), Notices: w.notices(state), Timeline: w.timeline(state.Releases)}
	var states []string
	for _, record := range appGraph.Status.Apps {
		if !v1alpha1.IsRing(record.Name) {
			states = append(states, stateOf(record))
		}
	}
	view.Legend = legend(states)
	view.Attention, view.AttentionLeftOut = w.attention(appGraph.Status.Apps)
	if appGraph.Spec.Rings != nil {
		view.Fleet = w.fleet(appGraph)
	} else {
		view.Graph = w.liveGraph(picture(), &appGraph.Status)
	}
	return view
}

func summary(status v1alpha1.AppGraphStatus) string {
	switch {
	case status.Released == "":
		return ""
	case status.LastRelease == 0:
		return status.Released + " released"
	}
	return fmt.Sprintf("%s released; the newest release is %d", status.Released, status.LastRelease)
}

func (w words) notices(state State) (notices []Notice) {
	if state.Absence != "" {
		notices = append(notices, Notice{Text: w.text(state.Absence + ". This is only what it last said."), Outdates: true})
	}
	warnings := []string{standing.NotLookedAt}
	if conditions := state.AppGraph.Status.Conditions; meta.FindStatusCondition(conditions, v1alpha1.ConditionReady) != nil {
		warnings = standing.Warnings(state.AppGraph)
	}
	for _, warning := range slices.Concat(stall(state.AppGraph), warnings, state.Gaps) {
		notices = append(notices, Notice{Text: w.text(warning)})
	}
	return notices
}

// stall tells why an AppGraph is stalled. That may be the fault of no one app.
func stall(appGraph *v1alpha1.AppGraph) []string {
	stalled := meta.FindStatusCondition(appGraph.Status.Conditions, v1alpha1.ConditionStalled)
	if stalled == nil || stalled.Status != metav1.ConditionTrue || stalled.Message == "" {
		return nil
	}
	return []string{"stalled: " + stalled.Message}
}

// attention lists the root causes: apps that wait for no other, and are not at rest. Of a cluster it takes the worst.
func (w words) attention(records []v1alpha1.AppStatus) (steps []Step, leftOut int) {
	var roots []v1alpha1.AppStatus
	for _, record := range records {
		state := stateOf(record)
		isAtRest := lookOf(state).Tone == toneGood && record.Pruning == ""
		if !isAtRest && state != standing.Queued && record.WaitsFor == "" {
			roots = append(roots, record)
		}
	}
	slices.SortStableFunc(roots, func(a, b v1alpha1.AppStatus) int { return urgency(stateOf(a)) - urgency(stateOf(b)) })
	listed := map[string]bool{}
	for _, record := range roots {
		switch {
		case record.Cluster != "" && listed[record.Cluster]:
		case len(steps) == mostAttention:
			leftOut++
		default:
			steps = append(steps, w.step(record))
		}
		listed[record.Cluster] = true
	}
	return steps, leftOut
}
