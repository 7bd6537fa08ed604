package controller

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
)

var states = []v1alpha1.State{
	v1alpha1.StateFailed, v1alpha1.StateInvalid, v1alpha1.StateRunning, v1alpha1.StateDue,
	v1alpha1.StateWaiting, v1alpha1.StateSuspended, v1alpha1.StateReleased,
}

func (p *pass) setCondition(status *v1alpha1.AppGraphStatus, kind string, holds bool, reason, message string) {
	condition := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: reason, Message: message, ObservedGeneration: p.graph.Generation}
	if holds {
		condition.Status = metav1.ConditionTrue
	}
	status.ObservedGeneration, status.Conditions = p.graph.Generation, slices.Clone(status.Conditions)
	meta.SetStatusCondition(&status.Conditions, condition)
}

// refuse keeps the records, so that correcting the spec loses nothing.
func (p *pass) refuse(problem string) v1alpha1.AppGraphStatus {
	if request := p.request(); request != nil {
		p.memory.status.Answer = &v1alpha1.Answer{ID: request.ID, Refused: problem}
	}
	status := p.memory.status
	p.setCondition(&status, v1alpha1.ConditionReady, false, "InvalidSpec", problem)
	p.setCondition(&status, v1alpha1.ConditionStalled, true, "InvalidSpec", problem)
	p.setCondition(&status, v1alpha1.ConditionReconciling, false, "InvalidSpec", "")
	return status
}

// summarize derives the conditions and metrics from the records.
func (p *pass) summarize(status v1alpha1.AppGraphStatus) v1alpha1.AppGraphStatus {
	byState := map[v1alpha1.State][]*v1alpha1.AppStatus{}
	var unready *v1alpha1.AppStatus
	for i := range status.Apps {
		record := &status.Apps[i]
		if byState[record.State] = append(byState[record.State], record); record.State == v1alpha1.StateReleased && record.Message != "" && unready == nil {
			unready = record
		}
	}
	status.Released = fmt.Sprintf("%d/%d", len(byState[v1alpha1.StateReleased]), len(status.Apps))
	reason, message := string(v1alpha1.StateReleased), fmt.Sprintf("all %d apps are released", len(status.Apps))
	paused := p.graph.Spec.Suspend || p.graph.Spec.Trigger == v1alpha1.TriggerManual
	worst := slices.IndexFunc(states, func(state v1alpha1.State) bool { return byState[state] != nil })
	switch {
	case worst < 0:
		reason, message = "NoApps", "no Application is selected"
	case states[worst] == v1alpha1.StateDue && paused:
		reason, message = "Paused", fmt.Sprintf("%d apps would be released: %s", len(byState[v1alpha1.StateDue]), names(byState[v1alpha1.StateDue]))
	case states[worst] == v1alpha1.StateRunning:
		reason, message = "Running", "releasing "+names(byState[v1alpha1.StateRunning])
	case states[worst] != v1alpha1.StateReleased:
		reason, message = string(states[worst]), byState[states[worst]][0].Sentence()
	case unready != nil:
		reason, message = "AppNotReady", unready.Sentence()
	}
	p.setCondition(&status, v1alpha1.ConditionReady, reason == string(v1alpha1.StateReleased), reason, message)
	p.setCondition(&status, v1alpha1.ConditionReconciling, byState[v1alpha1.StateRunning] != nil || byState[v1alpha1.StateDue] != nil && !paused, reason, "")
	if byState[v1alpha1.StateFailed] == nil && byState[v1alpha1.StateInvalid] == nil {
		p.setCondition(&status, v1alpha1.ConditionStalled, false, reason, "")
	} else {
		p.setCondition(&status, v1alpha1.ConditionStalled, true, reason, message)
	}
	p.summarizeOrder(&status)
	for _, state := range states {
		appsByState.WithLabelValues(string(state), p.graph.Namespace, p.graph.Name).Set(float64(len(byState[state])))
	}
	return status
}

func names(records []*v1alpha1.AppStatus) string {
	all := make([]string, len(records))
	for i, record := range records {
		all[i] = record.Name
	}
	return generator.Some(all)
}

// summarizeOrder reports what could sync an app out of turn, or has left one stuck.
func (p *pass) summarizeOrder(status *v1alpha1.AppGraphStatus) {
	var ahead, stuck []string
	held := 0
	for _, id := range p.facts.Layout.Apps {
		app := p.facts.Apps[id]
		waitsFor, _ := p.facts.Layout.Graph.Degree(id)
		switch last := app.LastOperation(); {
		case p.facts.Layout.Nodes[id].Rolled || argocd.RunsAhead(app, p.in.Project(app)):
			if waitsFor > 0 {
				ahead = append(ahead, id)
			}
		case app.AutoSyncs() || app.Automated().Enabled != nil:
			if held++; app.AutoSyncs() && last.InFlight() && last.Operation.InitiatedBy.Automated {
				stuck = append(stuck, id)
			}
		}
	}
	heldApps.WithLabelValues(p.graph.Namespace, p.graph.Name).Set(float64(held))
	aheadApps.WithLabelValues(p.graph.Namespace, p.graph.Name).Set(float64(len(ahead)))
	switch overlapping := slices.Sorted(maps.Keys(p.overlaps)); {
	case overlapping != nil:
		p.setCondition(status, v1alpha1.ConditionOrdered, false, "Overlap",
			fmt.Sprintf("AppGraph %s also selects %s; only the older of the two releases them", p.overlaps[overlapping[0]], generator.Some(overlapping)))
	case stuck != nil:
		p.setCondition(status, v1alpha1.ConditionOrdered, false, "AutoSyncStuck",
			"an auto-sync began before the hold and cannot end; run `argocd app terminate-op` for "+generator.Some(stuck))
	case ahead != nil:
		p.setCondition(status, v1alpha1.ConditionOrdered, false, "NotHeld",
			"Argo CD syncs these by itself, ahead of the order; see `syncdag hold`: "+generator.Some(ahead))
	case p.facts.Layout.SetAppsLeftOut != nil:
		p.setCondition(status, v1alpha1.ConditionOrdered, false, "SetAppsLeftOut",
			"these come from ApplicationSets and are not released; set spec.includeSetApps to release them in order: "+generator.Some(p.facts.Layout.SetAppsLeftOut))
	default:
		p.setCondition(status, v1alpha1.ConditionOrdered, true, "Ordered", "")
	}
}
