package e2e

import (
	"fmt"
	"testing"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// stagedWorld has three waves that are too large for one flat DAG. Within the second, n4 follows n1.
func stagedWorld(t *testing.T) *world {
	t.Helper()
	declarations := make([]string, 51)
	for i := range declarations {
		declarations[i] = fmt.Sprint("n", i)
	}
	declarations[4] += ":n1"
	w := newWorld(t, declarations...)
	w.inWaves(3)
	return w
}

// The engine alone decides whether a stage has failed, here by a task that is not its last.
func TestFailureInAStageHoldsBackTheNext(t *testing.T) {
	long(t)
	w := stagedWorld(t)
	w.hook("n1", "PreSync", "100ms", true)
	w.start()
	w.manage()
	w.awaitState("n1", v1alpha1.StateFailed, "")
	w.awaitWorkflow("@-1", wfv1.WorkflowFailed)
	w.wantText(w.kubectl("-n syncdag get workflow @-1 -o jsonpath={.spec.templates[*].name}"), "stage-2")
	w.awaitState("n2", v1alpha1.StateWaiting, "waits for")
	w.wantAt(1, "n0", "n7")
	w.wantAt(0, "n1", "n4", "n2", "n50")

	w.hook("n1", "PreSync", "100ms", false)
	w.commitFiles()
	w.notice("n1")
	w.awaitReleased()
	w.wantOrder()
	w.wantSyncs(1)
}

func TestStagedRunWithAGateIsStopped(t *testing.T) {
	long(t)
	w := stagedWorld(t)
	w.hook("n1", "PreSync", "60s", false)
	w.start()
	w.manage("steps: pod", "overrides: [{apps: {names: [@-n0]}, after: [{template: approve}]}]")
	w.awaitState("n0", v1alpha1.StateRunning, "is at its gate approve")
	w.wantAt(0, "n1", "n7")
	w.syncdag("approve @-n0", 0)
	w.eventually("the sync to start", func() bool { return w.live("n1").LastOperation().InFlight() })
	w.syncdag("stop @", 0, "stopped @-1")
	for _, name := range []string{"n1", "n4", "n2"} {
		w.awaitState(name, v1alpha1.StateFailed, "was stopped")
	}
	w.awaitIdle()
	w.eventually("the sync to end", func() bool { return !w.live("n1").LastOperation().InFlight() })
	w.wantAt(0, "n1", "n4", "n2")
	w.wantOrder()
}
