package release

import (
	"slices"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/plan"
	"github.com/syncdag/syncdag/internal/workflow"
)

// NodeWrite adds or replaces some of a Workflow's nodes, unless the Workflow has changed since it was read.
type NodeWrite struct {
	Workflow       *wfv1.Workflow
	Nodes, Changed wfv1.Nodes
}

// matchParts gives each new attempt the part that was forecast for it, and closes the parts that no attempt will use.
func (r *round) matchParts() {
	r.closeParts()
	for _, a := range r.Recorded {
		if !plan.NeedsRun(a) {
			continue
		}
		if part := plan.PartFor(a); part != nil {
			a.Record.Attempt.MoveToRun(part.Run.Number)
			r.WakeAt(r.Now)
		}
	}
}

func (r *round) closeParts() {
	for _, run := range r.Runs {
		run.Advance()
		if run.Over() {
			continue
		}
		for id, part := range run.Parts {
			r.closePart(id, part)
		}
		run.Advance()
	}
}

func (r *round) closePart(id string, part *model.Part) {
	a, why, passed := r.Nodes[id], "was left to another run", false
	switch {
	case a == nil || a.Record == nil:
		why = "was left alone, as its AppGraph no longer selects it"
	case a.Record.Attempt != nil && a.Record.Attempt.Run == part.Run.Number:
		return
	case part.Unused() && !a.IsRing():
		why, passed = plan.WhyUnneeded(a, part, r.Choices[a])
	}
	if why == "" {
		return
	}
	if a != nil && a.Record != nil && a.Record.Asked != nil && a.Record.Asked.Run == part.Run.Number {
		a.Record.DropAsked()
		r.WakeAt(r.Now)
	}
	for place := range part.Len() {
		// A pod of a user's gate is left to end by itself.
		task := part.Task(place)
		if task.Ended() || !task.EndsAhead() && !task.ForPerson {
			continue
		}
		ending := workflow.Ending{Phase: wfv1.NodeFailed, Message: argoapi.OneLine(workflow.SupersededPrefix + id + " " + why), Finished: r.Now}
		if passed && part.Len() == 1 {
			ending.Phase, ending.Message = wfv1.NodeSucceeded, id+" "+why
		}
		part.End(place, ending)
		return
	}
}

// writeNodes has each Workflow follow the records: at once where the engine is needed, and otherwise now and then.
func (r *round) writeNodes() {
	for _, run := range r.Runs {
		var oldest time.Time
		for _, task := range run.Recorded {
			if ending, ended := run.Endings[task.Name]; ended && !task.Ended() {
				oldest = model.Earliest(oldest, ending.Finished)
			}
		}
		run.Advance()
		if run.Over() || run.Workflow.Status.Phase != wfv1.WorkflowRunning || !slices.ContainsFunc(run.Tasks, workflow.Task.Ended) {
			continue
		}
		if due := oldest.Add(workflow.GatherFor(run.Tasks)); due.After(r.Now) && !workflow.EnginesTurn(run.Tasks) {
			r.WakeAt(due)
			continue
		}
		if changed := workflow.NodesAhead(run.Workflow, run.Nodes, run.Tasks, r.Now); len(changed) > 0 {
			r.result.Nodes = append(r.result.Nodes, NodeWrite{run.Workflow, run.Nodes, changed})
		}
	}
}

func (r *round) isOpen(run int64) bool { return slices.Contains(r.Ledger.OpenRuns, run) }
