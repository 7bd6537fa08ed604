package runs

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
		tasks[i].Phase, tasks[i].NodeID = phases[i], "node-"+tasks[i].Name
	}
	return tasks
}

func TestEnginesTurn(t *testing.T) {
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
		if got := EnginesTurn(twoWaves(phases)); got != want {
			t.Errorf("%q: got %t", phases, got)
		}
	}
}

func TestOnlyTheLastEndingOfAWaveUnblocks(t *testing.T) {
	a, both := map[string]Ending{"node-a": {}}, map[string]Ending{"node-a": {}, "node-b": {}}
	whole, rest := twoWaves([4]wfv1.NodePhase{running, running}), twoWaves([4]wfv1.NodePhase{running, succeeded})
	if got := [3]bool{Unblocks(whole, a), Unblocks(whole, both), Unblocks(rest, a)}; got != [3]bool{false, true, true} {
		t.Errorf("one of two, both, and the last: got %v", got)
	}
}

func TestChainsCountAppsAndNotJoins(t *testing.T) {
	want := map[string]int{"node-a": 2, "node-b": 2, "node-join": 1, "node-c": 1}
	if got := ChainsAfter(twoWaves([4]wfv1.NodePhase{})); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
