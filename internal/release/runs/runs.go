// Package runs shows the attempts to people: as Workflows while they last, and in the history afterwards.
//
// Both are written from the records. Only four things are read back from a Workflow: that it was stopped,
// that it is suspended, how a user's gate has ended, and that a person has ended an approve gate.
package runs

import (
	"maps"
	"slices"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/plan"
	"github.com/syncdag/syncdag/internal/release/status"
	"github.com/syncdag/syncdag/internal/workflow"
)

// Effects are what the runs need done, once their records are stored.
type Effects struct {
	Submit []*wfv1.Workflow
	Nodes  []NodeWrite
	// Stop are the Workflows of runs that a request has stopped, and Spent those to delete.
	Stop, Spent []*wfv1.Workflow
	// History has the runs that have begun, and those whose end it lacks.
	History []Entry
}

// Entry is a run for the history. Commits are those of its release, if it is the first.
type Entry struct {
	v1alpha1.Run
	Commits []v1alpha1.Commit
}

// NodeWrite adds or replaces some of a Workflow's nodes, unless the Workflow has changed since it was read.
type NodeWrite struct {
	Workflow       *wfv1.Workflow
	Nodes, Changed wfv1.Nodes
}

// IsEmpty reports that there is nothing to do.
func (e Effects) IsEmpty() bool {
	return len(e.Submit)+len(e.Nodes)+len(e.Stop)+len(e.Spent)+len(e.History) == 0
}

// Followed is what Follow has done.
type Followed struct {
	Effects
	Events []status.Event
	// answering is the proposal for the request under way, or nil.
	answering *proposal
}

type round struct {
	*model.World
	guard   guard.Guard
	choices plan.Choices
	Followed
}

// Follow gives each attempt a run, and has the Workflows and the history catch up with the records.
func Follow(w *model.World, g guard.Guard, choices plan.Choices) Followed {
	r := &round{World: w, guard: g, choices: choices}
	r.makeRoomInEngine()
	r.matchParts()
	r.startRuns()
	for _, run := range w.Runs {
		r.updateWorkflow(run)
		r.updateHistory(run)
	}
	r.forgetEnded()
	r.deleteWorkflows()
	return r.Followed
}

// submitAgainAfter is the pause for a Workflow that the API server has not taken.
const submitAgainAfter = 5 * time.Second

func (r *round) updateWorkflow(run *model.Run) {
	switch due := run.TriedAt.Add(submitAgainAfter); {
	case run.IsOutOfEngine():
	case run.Unsubmitted != "" && run.Stopped:
	case run.Unsubmitted != "" && due.After(r.Now):
		r.WakeAt(due)
	case run.Unsubmitted != "" || run.IsNew:
		r.Submit = append(r.Submit, run.Workflow)
	case run.Stopped:
		r.Stop = append(r.Stop, run.Workflow)
	case run.Phase() == wfv1.WorkflowRunning:
		r.writeNodes(run)
	}
}

// writeNodes does so at once where the engine is needed, and otherwise now and then.
func (r *round) writeNodes(run *model.Run) {
	run.Advance()
	if !slices.ContainsFunc(run.Tasks, workflow.Task.Ended) {
		return
	}
	var oldest time.Time
	for _, ending := range run.Endings() {
		oldest = model.Earliest(oldest, ending.Finished)
	}
	if due := oldest.Add(workflow.GatherFor(run.Tasks)); due.After(r.Now) && !workflow.EnginesTurn(run.Tasks) {
		r.WakeAt(due)
		return
	}
	if changed := workflow.NodesAhead(run.Workflow, run.Nodes, run.Tasks, r.Now); len(changed) > 0 {
		r.Effects.Nodes = append(r.Effects.Nodes, NodeWrite{run.Workflow, run.Nodes, changed})
	}
}

func (r *round) updateHistory(run *model.Run) {
	if run.IsNew || r.isOwedToHistory(run) {
		entry := Entry{run.History(), run.Commits}
		entry.CriticalPath = r.criticalPath(entry.Apps)
		r.History = append(r.History, entry)
	}
}

// isOwedToHistory leaves out a run that was lost before anything was known of it, and gives up on a history that cannot be written.
func (r *round) isOwedToHistory(run *model.Run) bool {
	return !run.IsOpen() && run.Parts != nil && !r.Snapshot.Memory.InHistory[run.Number] && r.Now.Sub(run.Ended) < time.Hour
}

// criticalPath is the chain of apps that took longest.
func (r *round) criticalPath(apps []v1alpha1.AppRun) []string {
	seconds := map[string]float64{}
	for _, app := range apps {
		// Times are whole seconds, so each app that had its turn also counts a little for itself.
		if app.Outcome != v1alpha1.OutcomeSuperseded || app.Seconds > 0 {
			seconds[app.Name] = float64(app.Seconds) + 0.001
		}
	}
	if len(seconds) <= 1 {
		return slices.Collect(maps.Keys(seconds))
	}
	path := r.Snapshot.Layout.Graph.LongestPath(func(id string) float64 { return seconds[id] })
	return slices.DeleteFunc(path, func(id string) bool { return seconds[id] == 0 })
}

// maxPiledUp is how many ended runs may wait for an engine that is down or full.
const maxPiledUp = 10

// forgetEnded drops the runs of which nothing is left to write.
func (r *round) forgetEnded() {
	var kept []*model.Run
	piledUp := 0
	for _, run := range slices.Backward(r.Runs) {
		isAdmitted := run.Phase() != "" && run.Phase() != wfv1.WorkflowPending
		isShown := run.IsOutOfEngine() || isForAnotherEngine(r.World, run.Workflow) || run.Stopped && run.Unsubmitted != ""
		if !run.IsOpen() && !isShown && !isAdmitted {
			piledUp++
			isShown = piledUp > maxPiledUp
		}
		if run.IsOpen() || !isShown || r.isOwedToHistory(run) {
			kept = append(kept, run)
		}
	}
	slices.Reverse(kept)
	r.Runs = kept
}

// deleteWorkflows deletes finished ones beyond runHistory, and unfinished ones that the records know nothing of.
func (r *round) deleteWorkflows() {
	kept := max(r.Spec().RunHistory, 1)
	for _, number := range slices.Backward(slices.Sorted(maps.Keys(r.Snapshot.Runs))) {
		view := r.Snapshot.Runs[number]
		wf := view.Workflow
		if wf.Status.Fulfilled() {
			kept--
		}
		runsExitHandler := workflow.Stopped(wf) && number >= r.Status.LastRun-maxPiledUp
		isStray := !wf.Status.Fulfilled() && !runsExitHandler && view.Broken == "" && view.Unsubmitted == ""
		if r.Run(number) == nil && (isStray || wf.Status.Fulfilled() && kept < 0) {
			r.Effects.Spent = append(r.Effects.Spent, wf)
		}
	}
}
