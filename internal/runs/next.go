package runs

import (
	"maps"
	"slices"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/graph"
)

func ended(tasks []Task) graph.Set {
	names := graph.Set{}
	for _, task := range tasks {
		if task.Phase.Fulfilled(nil) {
			names[task.Name] = true
		}
	}
	return names
}

func (t Task) startable(ended graph.Set) bool {
	return t.Phase == "" && !slices.ContainsFunc(t.After, func(name string) bool { return !ended[name] })
}

// EnginesTurn reports whether an unfinished run waits for the engine: to start or retry a task, to pass a join or to end.
func EnginesTurn(tasks []Task) bool {
	done := ended(tasks)
	return len(done) == len(tasks) || slices.ContainsFunc(tasks, func(task Task) bool {
		return task.startable(done) || task.Join && task.Phase == wfv1.NodeRunning || task.Phase == wfv1.NodePending && task.StartBy.IsZero()
	})
}

// Unblocks reports whether the endings, which are by node, would let a further task start.
func Unblocks(tasks []Task, endings map[string]Ending) bool {
	before := ended(tasks)
	after := maps.Clone(before)
	for _, task := range tasks {
		if _, ends := endings[task.NodeID]; ends {
			after[task.Name] = true
		}
	}
	return slices.ContainsFunc(tasks, func(task Task) bool { return task.startable(after) && !task.startable(before) })
}

// ChainsAfter returns, by node, the number of apps in the longest chain that begins with its task.
func ChainsAfter(tasks []Task) map[string]int {
	byName, byNode := map[string]int{}, map[string]int{}
	for _, task := range slices.Backward(tasks) {
		length := byName[task.Name]
		if task.App != "" && task.Gate == "" {
			length++
		}
		byNode[task.NodeID] = length
		for _, name := range task.After {
			byName[name] = max(byName[name], length)
		}
	}
	return byNode
}
