package record

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/workflow"
)

// Run is some apps' way through one release. Its Workflow and its entry in the history are both written from this.
type Run struct {
	// Number is in its Workflow's name.
	Number  int64 `json:"number"`
	Release int64 `json:"release,omitempty"`
	// Started is when it was recorded. Ended is zero until each part has an outcome.
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	// Stopped means that a person has ended it.
	Stopped bool `json:"stopped,omitempty"`
	// Origin and Commits are for the history.
	Origin  v1alpha1.Origin   `json:"origin,omitzero"`
	Commits []v1alpha1.Commit `json:"commits,omitempty"`
	// Parts are in the order of their apps.
	Parts []Part `json:"parts,omitempty"`
}

// Part is one app's tasks in a run.
type Part struct {
	App       string   `json:"app"`
	Revisions []string `json:"revisions,omitempty"`
	Rollback  bool     `json:"rollback,omitempty"`
	// Approved says who has let it through a gate that was in an earlier run.
	Approved string `json:"approved,omitempty"`
	// Tasks lack the gates that had passed before the run began.
	Tasks []Task `json:"tasks"`
}

// Task is a gate, the step, or the turn that comes before the first gate.
type Task struct {
	// Name is Turn, Step or a GateName, and Node what the Workflow calls it.
	Name string `json:"name"`
	Node string `json:"node"`
	// Gate is the name of a gate's template.
	Gate    string  `json:"gate,omitempty"`
	Verdict Verdict `json:"verdict,omitzero"`
}

// The names of the tasks that are no gates.
const (
	Turn = "turn"
	Step = "step"
)

// GateName is "before-1" for the first gate before an app.
func GateName(stage Stage, gatesPassed int) string {
	if stage == AtGatesBefore {
		return fmt.Sprint("before-", gatesPassed+1)
	}
	return fmt.Sprint("after-", gatesPassed+1)
}

// Task is the name of the one that the attempt is at, or "" once all have passed.
func (a *Attempt) Task() string {
	switch a.Stage {
	case AtGatesBefore, AtGatesAfter:
		return GateName(a.Stage, a.Gate)
	case Confirming:
		return ""
	}
	return Step
}

// Result is how a task has ended.
type Result string

// The results. A task is Superseded if its app was left to something newer, or never got its turn.
const (
	Passed     Result = "Passed"
	Failed     Result = "Failed"
	Superseded Result = "Superseded"
)

// Verdict is zero until its task has ended.
type Verdict struct {
	Result  Result `json:"result"`
	Message string `json:"message,omitempty"`
	// Started is zero for a task that took no time of its own.
	Started  time.Time `json:"started,omitzero"`
	Finished time.Time `json:"finished,omitzero"`
	// ByPerson marks a gate that waited for one. Only its Message can have a proven name.
	ByPerson bool `json:"byPerson,omitempty"`
}

// PartsOf names the tasks of a Workflow. gatesPassed says how many gates of a stage an app's part lacks, given how many it has.
func PartsOf(tasks []workflow.Task, gatesPassed func(app string, stage Stage, has int) int) (parts []Part) {
	var apps []string
	tasksOf := map[string][]workflow.Task{}
	for _, task := range tasks {
		if task.App != "" && tasksOf[task.App] == nil {
			apps = append(apps, task.App)
		}
		tasksOf[task.App] = append(tasksOf[task.App], task)
	}
	for _, app := range apps {
		parts = append(parts, partOf(tasksOf[app], func(stage Stage, has int) int { return gatesPassed(app, stage, has) }))
	}
	return parts
}

func partOf(tasks []workflow.Task, gatesPassed func(stage Stage, has int) int) Part {
	step := workflow.StepOf(tasks)
	part := Part{App: step.App, Revisions: strings.Fields(step.Revisions()), Rollback: step.RollsBack()}
	if tasks[0].Step == workflow.TurnTemplate {
		part.Tasks, tasks = []Task{{Name: Turn, Node: tasks[0].Name}}, tasks[1:]
	}
	addGates := func(stage Stage, gates []workflow.Task) {
		for i, gate := range gates {
			part.Tasks = append(part.Tasks, Task{Name: GateName(stage, gatesPassed(stage, len(gates))+i), Node: gate.Name, Gate: gate.Gate})
		}
	}
	place := slices.IndexFunc(tasks, func(task workflow.Task) bool { return task.Name == step.Name })
	addGates(AtGatesBefore, tasks[:place])
	part.Tasks = append(part.Tasks, Task{Name: Step, Node: step.Name})
	addGates(AtGatesAfter, tasks[place+1:])
	return part
}

// Find returns the place of a task, or -1.
func (p Part) Find(name string) int {
	return slices.IndexFunc(p.Tasks, func(task Task) bool { return task.Name == name })
}

// FirstUnpassed returns the task that the part is at or has ended with. It is zero once all have passed.
func (p Part) FirstUnpassed() Task {
	if i := slices.IndexFunc(p.Tasks, func(task Task) bool { return task.Verdict.Result != Passed }); i >= 0 {
		return p.Tasks[i]
	}
	return Task{}
}

// Result is that of the part as a whole, or "" while it has none.
func (p Part) Result() Result {
	if task := p.FirstUnpassed(); task.Name != "" {
		return task.Verdict.Result
	}
	return Passed
}

// WithVerdict returns the part with a task ended.
func (p Part) WithVerdict(name string, verdict Verdict) Part {
	p.Tasks = slices.Clone(p.Tasks)
	p.Tasks[p.Find(name)].Verdict = verdict
	return p
}
