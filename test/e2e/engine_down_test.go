package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/test/stack"
)

const (
	podGate      = "{workflowTemplate: @, template: check}"
	soakedThenOK = "overrides: [{apps: {names: [@-staging]}, after: [{template: soak, parameters: {duration: 1s}}]}, {apps: {names: [@-prod]}, before: [{template: approve}]}]"
)

// installPodGate returns what tells the revisions that the gate has run for, in order.
func (w *world) installPodGate() (checked func() []string) {
	log := filepath.Join(w.TempDir(), "checked")
	w.apply(`{apiVersion: argoproj.io/v1alpha1, kind: WorkflowTemplate, metadata: {name: @, namespace: syncdag}, spec: {templates: [{name: check,
  inputs: {parameters: [{name: release-revision}]}, container: {image: busybox, command: [sh, -c, "echo {{inputs.parameters.release-revision}} >> ` + log + `"]}}]}}`)
	return func() []string {
		content, _ := os.ReadFile(log) // there is none until the gate has run
		return strings.Fields(string(content))
	}
}

// outage has two AppGraphs: shop needs no pod, and the one app of gated is behind a gate that is a pod.
type outage struct {
	shop, gated *world
	checked     func() []string
}

func beforeAnOutage(t *testing.T) outage {
	t.Helper()
	o := outage{shop: newWorld(t, "staging", "prod:staging"), gated: newWorld(t, "a")}
	o.checked = o.gated.installPodGate()
	o.gated.bootstrap()
	o.gated.manage("before: [" + podGate + "]")
	o.shop.bootstrap()
	o.shop.automate()
	o.shop.manage(soakedThenOK)
	o.gated.awaitReady("@")
	o.shop.awaitReady("@")
	return o
}

func (w *world) killEngine() (restart func()) {
	cluster.Engine.Kill()
	restart = sync.OnceFunc(func() { w.must(cluster.Engine.Start()) })
	w.Cleanup(restart)
	return restart
}

// removeWorkflowCRD is for an engine that has been killed.
func (w *world) removeWorkflowCRD() (restore func()) {
	const crd = "crd workflows.argoproj.io"
	manifest := w.kubectl("get -o json " + crd)
	restore = sync.OnceFunc(func() {
		_, notCreated := cluster.Run(manifest, "kubectl", "create", "--validate=false", "-f", "-")
		notServed := stack.Poll(patience, func() error { return cluster.Client.List(context.Background(), &wfv1.WorkflowList{}) })
		if err := errors.Join(notCreated, notServed); err != nil {
			w.Error(err)
		}
	})
	w.kubectl("delete " + crd)
	w.Cleanup(restore)
	return restore
}

// commitToThePodGate returns once the commit waits for the engine.
func (o outage) commitToThePodGate() string {
	w := o.gated
	w.Helper()
	before, commit := w.record("a").Run, w.commit()
	w.notice()
	w.eventually("a run for "+commit, func() bool { return w.record("a").Run > before })
	w.awaitState("a", v1alpha1.StateRunning, "waits for Argo Workflows to start a gate")
	return commit
}

// operateShop does all that people do on a day, and reads it back from the history.
func (o outage) operateShop() {
	w := o.shop
	w.Helper()
	w.offer()
	w.approveAtGate("prod", "--reason CHG-7")
	w.awaitCurrent()
	w.awaitReady("@")
	w.syncdag("run @ --app @-staging --ignore-dependencies --reason INC-1", 0, "Its apps are released all the same")

	w.offer()
	w.syncdag("stop @", 0, "stopped @-")
	w.awaitState("prod", v1alpha1.StateFailed, "was stopped")
	w.syncdag("rollback @ --reason INC-2", 0, "✔ @-staging was rolled back")
	w.wantAt(w.release-1, "staging", "prod")
	w.eventually("the rollback in the history", func() bool { return strings.Contains(w.syncdag("history @", 0), "RolledBack") })
	w.syncdag("history @", 0, "CHG-7", "INC-1", "was stopped")
	w.wantOrder()
}

func (w *world) holds(condition string) bool {
	return meta.IsStatusConditionTrue(w.appGraph("@").Status.Conditions, condition)
}

// wantRecovery expects that of all commits which have waited for the engine, only the newest gets a pod.
func (o outage) wantRecovery(newest string) {
	o.gated.Helper()
	o.gated.awaitReleased()
	if checked := o.checked(); !slices.Equal(checked, []string{newest}) {
		o.gated.Errorf("the gate has run for %v, want only %s", checked, newest)
	}
	o.gated.wantSyncs(2)
	o.shop.awaitIdle()
	o.shop.eventually("EngineDown to go", func() bool {
		return !o.shop.holds(v1alpha1.ConditionEngineDown) && !o.gated.holds(v1alpha1.ConditionEngineDown)
	})
	for _, wf := range slices.Concat(o.shop.runs(), o.gated.runs()) {
		if wf.Status.Phase == wfv1.WorkflowError {
			o.shop.Errorf("the engine did not accept %s: %s", wf.Name, wf.Status.Message)
		}
	}
}

func TestWithTheEngineKilledOnlyAGateThatIsAPodWaits(t *testing.T) {
	long(t)
	o := beforeAnOutage(t)
	restart := o.shop.killEngine()
	const piledUp = 10
	var newest string
	for range piledUp + 3 {
		newest = o.commitToThePodGate()
	}
	o.operateShop()

	o.gated.wantText(o.gated.awaitCondition("@", v1alpha1.ConditionStalled, "EngineStalled"), "to start its gate check")
	o.gated.wantText(o.gated.awaitCondition("@", v1alpha1.ConditionEngineDown, "EngineDown"), "Argo Workflows has not taken up @-")
	o.gated.wantAt(1, "a")
	if waiting := slices.DeleteFunc(o.gated.runs(), func(wf wfv1.Workflow) bool { return wf.Status.Fulfilled() }); len(waiting) != piledUp+1 {
		t.Errorf("%d Workflows wait for the engine, want the open run and %d others", len(waiting), piledUp)
	}
	restart()
	o.wantRecovery(newest)
}

func TestWithNoWorkflowCRDOnlyAGateThatIsAPodWaits(t *testing.T) {
	long(t)
	o, deleted := beforeAnOutage(t), newWorld(t, "a")
	deleted.bootstrap()
	w := o.shop
	// A controller that has started without the CRD ends once that is back, as its pod would be started again.
	t.Cleanup(cluster.ReviveUntilStopped())
	restartEngine := w.killEngine()
	restoreCRD := w.removeWorkflowCRD()
	o.commitToThePodGate()
	o.gated.wantText(o.gated.awaitCondition("@", v1alpha1.ConditionEngineDown, "EngineDown"), "cannot be submitted")
	w.offer()
	w.approveAtGate("prod", "")
	w.awaitCurrent()
	deleted.kubectl("delete appgraph @ --timeout 30s")

	w.must(cluster.RestartController())
	newest := o.commitToThePodGate()
	o.operateShop()
	w.wantText(w.awaitCondition("@", v1alpha1.ConditionEngineDown, "EngineDown"), "cannot be submitted")
	w.syncdag("check", 1, "the CRD of Workflow is missing")
	o.gated.wantAt(1, "a")

	restoreCRD()
	restartEngine()
	o.wantRecovery(newest)
}

func TestADeletedWorkflowRepeatsNoGateThatHasPassed(t *testing.T) {
	w := parallelWorld(t, "prod")
	checked := w.installPodGate()
	w.bootstrap()
	w.manage("before: [" + podGate + ", {template: approve}]")
	w.awaitReady("@")
	commit := w.offer()
	lost := w.record("prod").Run
	w.kubectl(fmt.Sprint("-n syncdag delete workflow @-", lost))
	w.eventually("another run", func() bool { return w.record("prod").Run > lost })
	w.approveAndAwait(commit)
	if got := checked(); !slices.Equal(got, []string{commit}) {
		t.Errorf("the gate has run for %v", got)
	}
}

func TestARunThatWaitsForAPersonMakesRoomInAFullEngine(t *testing.T) {
	long(t)
	w := newWorld(t, "prod", "checked")
	w.installPodGate()
	w.bootstrap()
	w.withEngine(stack.EngineSettings{Config: map[string]string{"parallelism": "1"}})
	w.manage("resync: Never", "overrides: [{apps: {names: [@-checked]}, before: ["+podGate+"]}, {apps: {names: [@-prod]}, before: [{template: approve}]}]")
	w.awaitReady("@")
	w.offer("prod")
	asked := w.record("prod")
	w.eventually("that run to fill the engine", func() bool { return w.workflow(fmt.Sprint("@-", asked.Run)).Status.Phase == wfv1.WorkflowRunning })
	w.commit("checked")
	w.notice()
	w.awaitCurrent("checked")
	w.wantAt(1, "prod")
	w.syncdag(fmt.Sprint("approve @-prod --release ", asked.Approval.Release), 0)
	w.awaitReleased()
}

func TestAStopWhileTheControllerIsDownTakesEffectWhenItReturns(t *testing.T) {
	long(t)
	w := newWorld(t, "a", "b:a")
	w.hook("a", "PreSync", "5s", false)
	w.start()
	w.manage()
	w.eventually("the sync to start", func() bool { return w.live("a").LastOperation().InFlight() })
	w.stopController()
	w.syncdag("stop @", 0, "The controller has not answered")
	w.awaitCurrent("a")
	w.must(cluster.Controller.Start())
	w.awaitState("b", v1alpha1.StateFailed, "was stopped")
	w.awaitIdle()
	w.wantAt(0, "b")
	w.syncdag("retry @", 0)
	w.awaitReleased()
}
