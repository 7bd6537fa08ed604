// Package runs submits, reads and steers the Workflows that release apps.
package runs

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/templates"
)

// Task is a task of a generated DAG and how far it has come.
type Task struct {
	Name string `json:"name"`
	// App is empty for the plan and for joins.
	App string `json:"app,omitempty"`
	// Gate is the name of the gate's template, where the task is one.
	Gate string `json:"gate,omitempty"`
	// Join marks a task that only stands between others.
	Join bool `json:"-"`
	// Plan is the ConfigMap that the task reads or writes.
	Plan  string   `json:"-"`
	After []string `json:"after,omitempty"`
	// Phase is empty until the engine reaches the task.
	Phase    wfv1.NodePhase `json:"phase,omitempty"`
	Message  string         `json:"message,omitempty"`
	Started  time.Time      `json:"started,omitzero"`
	Finished time.Time      `json:"finished,omitzero"`
	// NodeID is the task's node or, where the engine may retry the task, that of its last attempt.
	NodeID string `json:"-"`
	// StartBy is set while the pod of a step has yet to start.
	StartBy time.Time `json:"-"`
	// retryNodeID is the node that holds the attempts, if there is one.
	retryNodeID string
}

// enginePrefix is what Argo puts before a container's last words.
var enginePrefix = regexp.MustCompile(`^main: \w* \(exit code \d+\): `)

// Tasks returns the tasks of a generated Workflow, each after those that it depends on.
// Beside an error it returns them as if none had been reached.
func Tasks(workflow *wfv1.Workflow) ([]Task, error) {
	nodes, err := Nodes(workflow)
	return TasksAt(workflow, nodes), err
}

// TasksAt is Tasks for a caller that has the Workflow's Nodes already.
func TasksAt(workflow *wfv1.Workflow, nodes wfv1.Nodes) []Task {
	spec := workflow.GetExecSpec()
	r := &taskReader{workflow: workflow, nodes: nodes, dags: map[string]*wfv1.DAGTemplate{}}
	for i := range spec.Templates {
		r.dags[spec.Templates[i].Name] = spec.Templates[i].DAG
	}
	if r.dags[spec.Entrypoint] == nil {
		return nil
	}
	r.readDAG(r.dags[spec.Entrypoint], r.lastAttempt(workflow.Name), Task{})
	return r.tasks
}

type taskReader struct {
	workflow *wfv1.Workflow
	nodes    wfv1.Nodes
	dags     map[string]*wfv1.DAGTemplate
	tasks    []Task
}

// lastAttempt returns the name of the node that does a node's work. A retryStrategy,
// ours or one in the engine's defaults, makes name(0), name(1) and so on do it.
func (r *taskReader) lastAttempt(name string) string {
	last := name
	for attempt := 0; r.nodes[r.workflow.NodeID(name)].Type == wfv1.NodeTypeRetry; attempt++ {
		next := name + "(" + strconv.Itoa(attempt) + ")"
		if !r.nodes.Has(r.workflow.NodeID(next)) {
			break
		}
		last = next
	}
	return last
}

// readDAG adds the tasks of the DAG whose node has the name within, and returns those that no other follows.
// A stage adds its own tasks, and then the join that it stands for.
func (r *taskReader) readDAG(dag *wfv1.DAGTemplate, within string, whole Task) (last []string) {
	followed := graph.Set{}
	for _, declared := range dag.Tasks {
		name := within + "." + declared.Name
		task := r.readTask(name, declared)
		for _, from := range task.After {
			followed[from] = true
		}
		if task.After == nil {
			task.After = whole.After
		}
		// The engine makes no nodes for the tasks of a stage that it omits.
		if whole.Phase == wfv1.NodeOmitted {
			task.Phase, task.Message = whole.Phase, whole.Message
		}
		if stage := r.dags[declared.Template]; stage != nil && task.App == "" {
			task = endOfStage(task, r.readDAG(stage, r.lastAttempt(name), task))
		}
		r.tasks = append(r.tasks, task)
	}
	for _, declared := range dag.Tasks {
		if !followed[declared.Name] {
			last = append(last, declared.Name)
		}
	}
	return last
}

func endOfStage(stage Task, last []string) Task {
	join := Task{Name: stage.Name, Join: true, NodeID: stage.NodeID, After: last}
	if stage.Phase == wfv1.NodeSucceeded {
		join.Phase, join.Started, join.Finished = stage.Phase, stage.Finished, stage.Finished
	} else if stage.Phase.Fulfilled(nil) {
		join.Phase = wfv1.NodeOmitted
	}
	return join
}

func (r *taskReader) readTask(name string, declared wfv1.DAGTask) Task {
	task := Task{Name: declared.Name, Join: declared.Template == generator.JoinTemplate, NodeID: r.workflow.NodeID(r.lastAttempt(name))}
	if declared.Depends != "" {
		task.After = strings.Split(strings.ReplaceAll(declared.Depends, ".Succeeded", ""), " && ")
	}
	timeout := v1alpha1.DefaultTimeout
	for _, parameter := range declared.Arguments.Parameters {
		switch value := parameter.GetValue(); parameter.Name {
		case generator.ParameterApp:
			task.App = cmp.Or(task.App, value)
		case generator.ParameterTarget:
			if task.App, task.Gate = value, declared.Template; declared.TemplateRef != nil {
				task.Gate = declared.TemplateRef.Template
			}
		case "plan":
			task.Plan = strings.ReplaceAll(value, "{{workflow.uid}}", string(r.workflow.UID))
		case "timeout":
			timeout = ptr.To(v1alpha1.Duration(value)).Or(timeout)
		}
	}
	node, attempt := r.nodes[r.workflow.NodeID(name)], r.nodes[task.NodeID]
	task.Phase, task.Message, task.Started, task.Finished = node.Phase, attempt.Message, node.StartedAt.Time, node.FinishedAt.Time
	if node.Type == wfv1.NodeTypeRetry {
		task.retryNodeID = node.ID
		switch {
		case node.Phase.Fulfilled(nil) && !attempt.Phase.Fulfilled(nil):
			task.Message = node.Message
		case node.Phase.Fulfilled(nil):
		case attempt.FailedOrError():
			// The engine has yet to try again, or to give up.
			task.Phase = wfv1.NodePending
		default:
			task.Phase = attempt.Phase
		}
	}
	// The pods of users' own gates may have good reasons to queue.
	isStep := declared.TemplateRef == nil || declared.TemplateRef.Name == templates.Name
	if isStep && task.Phase == wfv1.NodePending && attempt.Phase == wfv1.NodePending && attempt.Type == wfv1.NodeTypePod {
		task.StartBy = attempt.StartedAt.Add(timeout)
	}
	task.Message = strings.TrimSpace(enginePrefix.ReplaceAllString(task.Message, ""))
	return task
}
