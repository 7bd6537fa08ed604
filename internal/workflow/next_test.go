package workflow

import (
	"maps"
	"testing"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
)

const (
	none      wfv1.NodePhase = ""
	running                  = wfv1.NodeRunning
	succeeded                = wfv1.NodeSucceeded
)

// twoWaves has a and b, then a join, then c, in the given phases.
func twoWaves(phases [4]wfv1.NodePhase) []Task {
	tasks := []Task{{Name: "a", App: "a"}, {Name: "b", App: "b"}, {Name: "join", Join: true, After: []string{"a", "b"}}, {Name: "c", App: "c", After: []string{"join"}}}
	for i := range tasks {
		tasks[i].Phase, tasks[i].plain = phases[i], true
	}
	return tasks
}

var admitted = &wfv1.Workflow{Status: wfv1.WorkflowStatus{Phase: wfv1.WorkflowRunning}}

func TestEnginesTurnWithPods(t *testing.T) {
	for phases, want := range map[[4]wfv1.NodePhase]bool{
		{none, none, none, none}:                     true,
		{running, running, none, none}:               false,
		{succeeded, running, none, none}:             false,
		{succeeded, succeeded, none, none}:           true,
		{succeeded, wfv1.NodeFailed, none, none}:     true,
		{succeeded, succeeded, running, none}:        true,
		{succeeded, succeeded, succeeded, running}:   false,
		{succeeded, succeeded, succeeded, succeeded}: true,
	} {
		if got := EnginesTurn(Advance(admitted, twoWaves(phases), nil)); got != want {
			t.Errorf("%q: got %t", phases, got)
		}
	}
}

func TestAnExecutorNeedsNoEngineBetweenSteps(t *testing.T) {
	good, bad := Ending{Phase: succeeded}, Ending{Phase: wfv1.NodeFailed}
	for want, endings := range map[wfv1.NodePhase]map[string]Ending{none: {"a": good}, running: {"a": good, "b": good}, wfv1.NodeOmitted: {"a": bad}} {
		tasks := twoWaves([4]wfv1.NodePhase{})
		tasks[0].Step, tasks[1].Step, tasks[3].Step = "wait", "wait", "wait"
		if tasks = Advance(admitted, tasks, endings); tasks[3].Phase != want || EnginesTurn(tasks) {
			t.Errorf("after %v, c is %q, want %q; the engine's turn: %t", endings, tasks[3].Phase, want, EnginesTurn(tasks))
		}
	}
}

func TestChainsCountAppsAndNotJoins(t *testing.T) {
	want := map[string]int{"a": 2, "b": 2, "join": 1, "c": 1}
	if got := ChainsAfter(twoWaves([4]wfv1.NodePhase{})); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
