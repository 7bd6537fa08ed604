package model

import (
	"maps"
	"slices"
	"strconv"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/workflow"
)

// RunView is one Workflow of an AppGraph, as the controller has read it.
type RunView struct {
	Workflow *wfv1.Workflow
	// Nodes and Recorded are needed only of an open run.
	Nodes    wfv1.Nodes
	Recorded []workflow.Task
	// Broken is a clause about its apps, where it could not be submitted or cannot be read.
	Broken string
}

// Run is an open one in a round.
type Run struct {
	RunView
	Number, Release int64
	// Tasks are the recorded ones with the endings that the Workflow lacks, as of the last Advance.
	Tasks   []workflow.Task
	Endings map[string]workflow.Ending
	// Closed means that this round has taken it out of the open ones.
	Closed bool
	// advanced means that Tasks have every ending, and copied that Endings are this round's own.
	advanced, copied bool
	parts            map[string]*Part
}

// Part is an app's tasks in one run: its turn, its gates and its step.
type Part struct {
	Run *Run
	// places say where they are among the run's tasks.
	places []int
	// TurnHasCome means that all tasks before it have succeeded.
	TurnHasCome bool
}

// Number reads a label that holds one, or returns 0.
func Number(object metav1.Object, label string) int64 {
	number, _ := strconv.ParseInt(object.GetLabels()[label], 10, 64) // with none it is 0
	return number
}

func (w *World) addRuns() {
	for _, number := range w.Ledger.OpenRuns {
		if view, exists := w.Snapshot.Runs[number]; exists {
			w.AddRun(number, view)
		}
	}
}

// AddRun makes a run one of the round's.
func (w *World) AddRun(number int64, view RunView) {
	run := &Run{RunView: view, Number: number, Release: Number(view.Workflow, v1alpha1.LabelRelease), Endings: w.Snapshot.Memory.Endings[number], parts: map[string]*Part{}}
	for i := range view.Recorded {
		app := view.Recorded[i].App
		if app == "" {
			continue
		}
		if run.parts[app] == nil {
			run.parts[app] = w.addPart(run, app)
		}
		run.parts[app].places = append(run.parts[app].places, i)
	}
	run.Advance()
	w.Runs = append(w.Runs, run)
}

func (w *World) addPart(run *Run, app string) *Part {
	part := &Part{Run: run}
	if a := w.Nodes[app]; a != nil {
		a.parts = append(a.parts, part)
	}
	return part
}

func (w *World) endings() map[int64]map[string]workflow.Ending {
	endings := map[int64]map[string]workflow.Ending{}
	for _, run := range w.Runs {
		endings[run.Number] = run.Endings
	}
	return endings
}

// Run returns an open run, or nil.
func (w *World) Run(number int64) *Run {
	if i := slices.IndexFunc(w.Runs, func(run *Run) bool { return run.Number == number }); i >= 0 {
		return w.Runs[i]
	}
	return nil
}

// Advance brings Tasks and each part's turn up to date with the endings.
func (r *Run) Advance() {
	if r.advanced {
		return
	}
	r.Tasks, r.advanced = workflow.Advance(r.Workflow, r.Recorded, r.Endings), true
	succeeded := make(map[string]bool, len(r.Tasks))
	for _, task := range r.Tasks {
		succeeded[task.Name] = task.Phase == wfv1.NodeSucceeded
	}
	for _, part := range r.parts {
		part.TurnHasCome = !slices.ContainsFunc(r.Tasks[part.places[0]].After, func(name string) bool { return !succeeded[name] })
	}
}

// Over reports a run that can start nothing any more.
func (r *Run) Over() bool {
	return r.Broken != "" || workflow.Stopped(r.Workflow) || r.Workflow.Status.Fulfilled()
}

// Part returns an app's, or nil.
func (r *Run) Part(app string) *Part {
	if r == nil {
		return nil
	}
	return r.parts[app]
}

// Parts yields the app of each part with it, in the order of the tasks.
func (r *Run) Parts(yield func(app string, part *Part) bool) {
	for i := range r.Recorded {
		app := r.Recorded[i].App
		if app != "" && r.parts[app].places[0] == i && !yield(app, r.parts[app]) {
			return
		}
	}
}

// Len is the number of its tasks.
func (p *Part) Len() int { return len(p.places) }

// Task returns one of them.
func (p *Part) Task(i int) *workflow.Task { return &p.Run.Tasks[p.places[i]] }

// Step returns the one that is no gate.
func (p *Part) Step() *workflow.Task { return p.Task(p.stepPlace()) }

func (p *Part) stepPlace() int {
	return max(slices.IndexFunc(p.places, func(place int) bool { return p.Run.Tasks[place].Gate == "" }), 0)
}

// FirstOpen is the place of its first task that has not ended, or its length.
func (p *Part) FirstOpen() int {
	place := 0
	for place < p.Len() && p.Task(place).Ended() {
		place++
	}
	return place
}

// Unused reports a part that an attempt could still begin in.
func (p *Part) Unused() bool { return !p.Run.Over() && !p.Task(0).Ended() }

// End notes how one of its tasks has ended, unless it has already.
func (p *Part) End(i int, ending workflow.Ending) {
	run, task := p.Run, p.Task(i)
	if task.Ended() {
		return
	}
	if !run.copied {
		earlier := run.Endings
		run.Endings, run.copied = map[string]workflow.Ending{}, true
		maps.Copy(run.Endings, earlier)
	}
	run.Endings[task.Name], run.advanced = ending, false
	task.Phase, task.Message = ending.Phase, ending.Message
}
