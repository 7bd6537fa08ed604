package e2e

import (
	"strings"
	"testing"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

func TestABadGateStopsAllSyncsAndKeepsTheHoldAndTheRecords(t *testing.T) {
	w := parallelWorld(t, "a")
	w.autoSyncedShop(pruning)
	w.syncdag("init -l world=@ --name @", 0)
	w.syncdag("resume @", 0)
	w.awaitCondition("@", v1alpha1.ConditionOrdered, "Ordered")
	w.awaitReady("@")
	stalled := func(gates, cause string) {
		w.editGraph(`"after":[` + gates + `]`)
		w.eventually("the refusal of "+cause, func() bool {
			return strings.Contains(w.awaitCondition("@", v1alpha1.ConditionStalled, "InvalidSpec"), cause)
		})
	}
	stalled(strings.Repeat(`{"template":"soak"},`, 1999)+`{"template":"soak"}`, "has 2000 gates, and the limit is 20")
	stalled(`{"template":"soak","parameters":{"duraton":"1h"}}`, "Did you mean duration?")
	w.commit("a")
	w.wantKeptOut("a")
	if w.record("a").Revisions == nil {
		t.Error("the record is gone")
	}

	w.editGraph(`"timeout":"1d","after":[{"template":"soak","parameters":{"duration":"1d"}}]`)
	w.awaitCurrent("a")
	w.awaitState("a", v1alpha1.StateRunning, "must stay Ready for 24h")
}

func TestTheLibraryTakesDaysAndNamesABadDuration(t *testing.T) {
	w := parallelWorld(t, "a")
	w.start()
	w.syncByHand("a", "{}")
	soak := func(duration string) string {
		return w.submit(w.expand(`---
{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {generateName: @-, namespace: syncdag}, spec: {
  serviceAccountName: syncdag-step, entrypoint: main, templates: [{name: main, dag: {tasks: [{
    name: soak, templateRef: {name: syncdag, template: soak, clusterScope: true},
    arguments: {parameters: [{name: target, value: @-a}, {name: timeout, value: 1d12h}, {name: duration, value: "` + duration + `"}]}}]}}]}}`))
	}
	short, negative, unknown := soak("0.00002d"), soak("-1h"), soak("a week")
	w.wantText(w.awaitWorkflow(negative, wfv1.WorkflowFailed), `"-1h" is negative`)
	w.wantText(w.awaitWorkflow(unknown, wfv1.WorkflowFailed), `"a week" is not a duration`)
	w.awaitWorkflow(short, wfv1.WorkflowSucceeded)
	deadline := w.kubectl("-n syncdag get pods -l workflows.argoproj.io/workflow=" + short + " -o jsonpath={.items[0].spec.activeDeadlineSeconds}")
	// Twice the timeout, the soak's 1.7 s, and a minute.
	if deadline != "259261" {
		t.Errorf("the pod's deadline is %s s", deadline)
	}
}
