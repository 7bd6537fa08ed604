// Package progress follows a run and shows it: live on a terminal, line by line elsewhere.
package progress

import (
	"cmp"
	"slices"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/workflow"
)

// Run is a Workflow at one moment. It is also the JSON output.
type Run struct {
	Namespace string             `json:"namespace"`
	Name      string             `json:"name"`
	Phase     wfv1.WorkflowPhase `json:"phase"`
	Message   string             `json:"message,omitempty"`
	Seconds   float64            `json:"seconds"`
	// Release is the number of the one that an AppGraph's run belongs to. The number in Name counts Workflows.
	Release int64 `json:"release,omitempty"`
	// Tasks leave out joins. Their After still names them.
	Tasks []Task `json:"tasks"`
	// CriticalPath is the chain of tasks that took longest.
	CriticalPath []string `json:"criticalPath"`
}

// Task is a task with what is worked out for showing it.
type Task struct {
	workflow.Task
	Seconds float64 `json:"seconds"`
	// Depth is how many tasks lie on the longest way to it.
	Depth int `json:"-"`
}

// Describe returns a Workflow's state. Where its tasks cannot be read, the message says why.
func Describe(wf *wfv1.Workflow, now time.Time) Run {
	tasks, unreadable := workflow.Tasks(wf)
	elapsed := func(from, to time.Time) float64 {
		if from.IsZero() {
			return 0
		}
		return max(cmp.Or(to, now).Sub(from).Round(time.Second).Seconds(), 0)
	}
	run := Run{Namespace: wf.Namespace, Name: wf.Name, Phase: wf.Status.Phase, Message: wf.Status.Message,
		Release: model.Number(wf, v1alpha1.LabelRelease), Seconds: elapsed(wf.CreationTimestamp.Time, wf.Status.FinishedAt.Time)}
	if unreadable != nil {
		run.Message, tasks = strings.TrimPrefix(run.Message+"; "+unreadable.Error(), "; "), nil
	}
	if wf.Labels[v1alpha1.LabelSteps] != "" {
		tasks = workflow.Advance(wf, tasks, nil)
		run.Phase, run.Message = cmp.Or(foregone(wf, tasks), run.Phase), strings.Trim(run.Message+"; "+runnersTrouble(wf, tasks), "; ")
	}
	order, depths, seconds := graph.New[struct{}](), map[string]int{}, map[string]float64{}
	for _, task := range tasks {
		order.Add(task.Name)
		for _, from := range task.After {
			order.Connect(from, task.Name, struct{}{})
			depths[task.Name] = max(depths[task.Name], depths[from])
		}
		if isShown := task.App != "" || task.Plan != ""; isShown && task.Step != workflow.TurnTemplate {
			shown := Task{task, elapsed(task.Started, task.Finished), depths[task.Name]}
			run.Tasks = append(run.Tasks, shown)
			// Times are whole seconds, so each task that ran also counts a little for itself.
			if depths[task.Name]++; task.Phase != "" && task.Phase != wfv1.NodeOmitted {
				seconds[task.Name] = shown.Seconds + 0.001
			}
		}
	}
	slices.SortStableFunc(run.Tasks, func(a, b Task) int { return a.Depth - b.Depth })
	run.CriticalPath = slices.DeleteFunc(order.LongestPath(func(name string) float64 { return seconds[name] }), func(name string) bool { return seconds[name] == 0 })
	return run
}

// foregone returns the phase of a Workflow in which the engine has nothing left to do but record it, or "".
func foregone(wf *wfv1.Workflow, tasks []workflow.Task) wfv1.WorkflowPhase {
	spec, outcome := wf.GetExecSpec(), workflow.Outcome(tasks)
	mayBeRetried := outcome == wfv1.WorkflowFailed && workflow.RetriesWhole(wf)
	if wf.Status.Phase != wfv1.WorkflowRunning || len(tasks) == 0 || spec.OnExit != "" || spec.Hooks != nil || mayBeRetried {
		return ""
	}
	return outcome
}

// runnersTrouble is what keeps the runner from starting, or what ended it before its steps.
func runnersTrouble(wf *wfv1.Workflow, tasks []workflow.Task) string {
	for _, task := range tasks {
		if task.Runner && task.Message != "" && (workflow.Outcome(tasks) == "" || workflow.Stopped(wf)) {
			return "the runner: " + task.Message
		}
	}
	return ""
}

// Named returns the names of the tasks in one of the phases.
func (r Run) Named(phases ...wfv1.NodePhase) []string {
	var names []string
	for _, task := range r.Tasks {
		if slices.Contains(phases, task.Phase) {
			names = append(names, task.Name)
		}
	}
	return names
}

func (t Task) note() string {
	if t.Phase == wfv1.NodeOmitted {
		return "skipped"
	}
	return strings.TrimPrefix(t.Message, t.App+" ")
}
