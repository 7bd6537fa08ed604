// Package executor carries out the steps of a Workflow, ahead of the engine.
//
// It remembers nothing that matters. After a crash the Workflow's nodes tell which steps
// have ended, and each of the others begins again and adopts the sync that it had started.
package executor

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/workflow"
)

// Record is one version of a Workflow, read.
type Record struct {
	Workflow *wfv1.Workflow
	Nodes    wfv1.Nodes
	Tasks    []workflow.Task
}

// Read returns a Workflow's Record. Beside an error that has no nodes, and so no step that could start.
func Read(wf *wfv1.Workflow) (Record, error) {
	nodes, err := workflow.Nodes(wf)
	if err != nil {
		return Record{Workflow: wf}, err
	}
	tasks := workflow.TasksAt(wf, nodes)
	return Record{wf, nodes, append(tasks, workflow.StraySteps(nodes, tasks)...)}, nil
}

// Moves are what an executor should do now.
type Moves struct {
	// Start are the steps to begin, the most urgent first. Cancel names those at work that must stop.
	Start  []Start
	Cancel []string
	// Write are the nodes to write into the Workflow.
	Write wfv1.Nodes
	// Wake is when to look again if nothing changes. It is zero for never.
	Wake time.Time
	// Finished means that the Workflow records the end of every step, and Failed that not all of them succeeded.
	Finished, Failed bool
}

// Start is a step to begin. Chain is the number of apps in the longest chain that begins with it.
type Start struct {
	workflow.Task
	Chain int
}

// Next says what to do, given the steps at work and the endings so far, both by task name. It does no I/O.
func Next(record Record, working graph.Set, endings map[string]workflow.Ending, now time.Time) Moves {
	wf := record.Workflow
	tasks := workflow.Advance(wf, record.Tasks, endings)
	moves, running := Moves{Finished: len(tasks) > 0}, graph.Set{}
	var oldestUnwritten time.Time
	for i, task := range tasks {
		if task.Step == "" {
			continue
		}
		running[task.Name] = task.Phase == wfv1.NodeRunning && !workflow.Stopped(wf)
		moves.Finished, moves.Failed = moves.Finished && record.Tasks[i].Ended(), moves.Failed || task.Phase != wfv1.NodeSucceeded
		if ending, ended := endings[task.Name]; ended && !record.Tasks[i].Ended() && (oldestUnwritten.IsZero() || ending.Finished.Before(oldestUnwritten)) {
			oldestUnwritten = ending.Finished
		}
	}
	moves.Cancel = slices.DeleteFunc(working.Sorted(), func(name string) bool { return running[name] })
	if workflow.Halted(wf, now) == "" {
		moves.Start = startable(wf, tasks, running, working)
	}
	idle := len(moves.Start)+len(working) == len(moves.Cancel)
	writeAt := oldestUnwritten.Add(workflow.GatherFor(tasks))
	switch {
	case workflow.Stopped(wf):
	case idle || workflow.EnginesTurn(tasks) || !writeAt.After(now):
		moves.Write = workflow.NodesAhead(wf, record.Nodes, tasks, now)
	default:
		moves.Wake = writeAt
	}
	return moves
}

func startable(wf *wfv1.Workflow, tasks []workflow.Task, running, working graph.Set) (starts []Start) {
	atWork := 0
	for _, task := range tasks {
		if running[task.Name] && working[task.Name] {
			atWork++
		} else if running[task.Name] {
			starts = append(starts, Start{Task: task})
		}
	}
	if starts == nil {
		return nil
	}
	chains := workflow.ChainsAfter(tasks)
	for i := range starts {
		starts[i].Chain = chains[starts[i].Name]
	}
	slices.SortFunc(starts, func(a, b Start) int { return cmp.Or(b.Chain-a.Chain, cmp.Compare(a.Name, b.Name)) })
	if limit, _ := strconv.Atoi(wf.Annotations[v1alpha1.AnnotationParallelism]); limit > 0 {
		return starts[:min(len(starts), max(limit-atWork, 0))]
	}
	return starts
}
