package model

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/store/migrate/workflows"
	"github.com/syncdag/syncdag/internal/workflow"
)

// RunView is one Workflow of an AppGraph, as the controller has read it.
type RunView struct {
	// Workflow is nil where it is lost.
	Workflow *wfv1.Workflow
	// Nodes and Recorded are needed only of a run in the ledger.
	Nodes    wfv1.Nodes
	Recorded []workflow.Task
	// Broken is a clause about its apps, where it was refused or cannot be read.
	Broken string
	// Unsubmitted is why the API server has yet to take it, as of TriedAt.
	Unsubmitted string
	TriedAt     time.Time
}

// Run is one of the ledger's in a round.
type Run struct {
	record.Run
	RunView
	// IsNew means that this round has made it, so it has yet to be stored.
	IsNew bool
	// Tasks are those of the Workflow once it has all the verdicts, as of the last Advance.
	Tasks []workflow.Task
	// advanced means that Tasks have every verdict, and copied that Parts are this round's own.
	advanced, copied bool
	parts            map[string]*Part
	// places say where each task is among Recorded and Tasks.
	places map[string]int
}

// Part is an app's tasks in one run.
type Part struct {
	*record.Part
	Run *Run
	// TurnHasCome means that all tasks before it in the Workflow have succeeded.
	TurnHasCome bool
}

// Number reads a label that holds one, or returns 0.
func Number(object metav1.Object, label string) int64 {
	number, _ := strconv.ParseInt(object.GetLabels()[label], 10, 64) // with none it is 0
	return number
}

func (w *World) addRuns() {
	for _, stored := range w.Ledger.Runs {
		view := w.Snapshot.Runs[stored.Number]
		if stored.Parts == nil && view.Workflow != nil {
			stored = workflows.RunOf(view.Workflow, view.Recorded, w.GatesPassed)
		}
		w.AddRun(stored, view)
	}
}

// GatesPassed is how many of an app's gates of a stage come before the last few.
func (w *World) GatesPassed(app string, stage record.Stage, left int) int {
	a := w.Nodes[app]
	switch {
	case a == nil:
		return 0
	case stage == record.AtGatesBefore:
		return len(a.Node.Policy.Before) - left
	}
	return len(a.Node.Policy.After) - left
}

// AddRun makes a run one of the round's.
func (w *World) AddRun(stored record.Run, view RunView) *Run {
	run := &Run{Run: stored, RunView: view, parts: make(map[string]*Part, len(stored.Parts)), places: make(map[string]int, len(view.Recorded))}
	for i := range view.Recorded {
		run.places[view.Recorded[i].Name] = i
	}
	for i := range stored.Parts {
		part := &Part{Part: &stored.Parts[i], Run: run}
		run.parts[part.App] = part
		if a := w.Nodes[part.App]; a != nil {
			a.parts = append(a.parts, part)
		}
	}
	run.Advance()
	w.Runs = append(w.Runs, run)
	return run
}

// Run returns one of the round's, or nil.
func (w *World) Run(number int64) *Run {
	if i := slices.IndexFunc(w.Runs, func(run *Run) bool { return run.Number == number }); i >= 0 {
		return w.Runs[i]
	}
	return nil
}

// IsOpen reports a run that some app is still in, or may yet be.
func (r *Run) IsOpen() bool { return r.Ended.IsZero() }

// Phase is that of its Workflow, or "" where the engine has yet to take that up.
func (r *Run) Phase() wfv1.WorkflowPhase {
	if r.Workflow == nil {
		return ""
	}
	return r.Workflow.Status.Phase
}

// IsOutOfEngine reports a run whose Workflow can start no gate any more.
func (r *Run) IsOutOfEngine() bool {
	return r.Workflow == nil || r.Broken != "" || workflow.Stopped(r.Workflow) || r.Workflow.Status.Fulfilled()
}

// Advance brings Tasks and each part's turn up to date with the verdicts.
func (r *Run) Advance() {
	if r.advanced || r.Workflow == nil {
		return
	}
	r.Tasks, r.advanced = workflow.Advance(r.Workflow, r.Recorded, r.Endings()), true
	isOpen := func(node string) bool { return r.Tasks[r.places[node]].Phase != wfv1.NodeSucceeded }
	for _, part := range r.parts {
		first := part.Shown(part.Tasks[0].Name)
		part.TurnHasCome = first != nil && !slices.ContainsFunc(first.After, isOpen)
	}
}

// Endings are the verdicts that the Workflow lacks, by the name of its task.
func (r *Run) Endings() map[string]workflow.Ending {
	endings := map[string]workflow.Ending{}
	for i := range r.Parts {
		var last record.Verdict
		for _, task := range r.Parts[i].Tasks {
			place, isInWorkflow := r.places[task.Node]
			verdict := cmp.Or(last, task.Verdict)
			if !isInWorkflow || verdict.Result == "" {
				break
			}
			// A pod that has started is left to end by itself, so the next task takes its verdict.
			shown := &r.Recorded[place]
			isOursToEnd := !shown.Ended() && (shown.EndsAhead() || shown.ForPerson || shown.Phase == "")
			if isOursToEnd {
				endings[task.Node] = endingOf(verdict)
			}
			if verdict.Result != record.Passed && (isOursToEnd || shown.Phase.FailedOrError()) {
				break
			}
			if verdict.Result != record.Passed {
				last = verdict
			}
		}
	}
	return endings
}

func endingOf(verdict record.Verdict) workflow.Ending {
	ending := workflow.Ending{Phase: wfv1.NodeFailed, Message: verdict.Message, Started: verdict.Started, Finished: verdict.Finished}
	switch verdict.Result {
	case record.Passed:
		ending.Phase, ending.Started = wfv1.NodeSucceeded, cmp.Or(verdict.Started, verdict.Finished)
	case record.Superseded:
		ending.Message = workflow.SupersededPrefix + verdict.Message
	}
	return ending
}

// Part returns an app's, or nil.
func (r *Run) Part(app string) *Part {
	if r == nil {
		return nil
	}
	return r.parts[app]
}

// EachPart yields them in their order.
func (r *Run) EachPart(yield func(*Part) bool) {
	for i := range r.Parts {
		if !yield(r.parts[r.Parts[i].App]) {
			return
		}
	}
}

// Shown returns a task as the Workflow has it, or nil.
func (p *Part) Shown(name string) *workflow.Task {
	if i := p.Find(name); i >= 0 {
		if place, isInWorkflow := p.Run.places[p.Tasks[i].Node]; isInWorkflow {
			return &p.Run.Tasks[place]
		}
	}
	return nil
}

// Unused reports a part that an attempt could still begin in.
func (p *Part) Unused() bool {
	first := p.Shown(p.Tasks[0].Name)
	return p.Run.IsOpen() && p.Tasks[0].Verdict.Result == "" && first != nil && !first.Ended()
}

// End gives a verdict to the first task that has none, unless the part has ended.
func (p *Part) End(verdict record.Verdict) {
	if p.Result() != "" {
		return
	}
	run := p.Run
	if !run.copied {
		run.Parts, run.copied = slices.Clone(run.Parts), true
		for i := range run.Parts {
			run.parts[run.Parts[i].App].Part = &run.Parts[i]
		}
	}
	if !verdict.ByPerson {
		verdict.Message = record.Unproven(verdict.Message)
	}
	verdict.Message = argoapi.OneLine(verdict.Message)
	*p.Part, run.advanced = p.WithVerdict(p.FirstUnpassed().Name, verdict), false
}

// PassUpTo passes the tasks before one: the turn, and any that its attempt had been through before it came here.
func (p *Part) PassUpTo(name string, now time.Time) {
	for p.Result() == "" && p.Find(p.FirstUnpassed().Name) < p.Find(name) {
		p.End(record.Verdict{Result: record.Passed, Finished: now})
	}
}
