// Package runs reads and steers the Workflows that release apps.
package runs

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/argoproj/argo-workflows/v3/workflow/packer"

	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/graph"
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
	NodeID   string         `json:"-"`
}

// Nodes returns a Workflow's nodes, compressed or not, without changing it.
func Nodes(workflow *wfv1.Workflow) (wfv1.Nodes, error) {
	unpacked := wfv1.Workflow{Status: wfv1.WorkflowStatus{Nodes: workflow.Status.Nodes, CompressedNodes: workflow.Status.CompressedNodes}}
	err := packer.DecompressWorkflow(&unpacked)
	return unpacked.Status.Nodes, err
}

// enginePrefix is what Argo puts before a container's last words.
var enginePrefix = regexp.MustCompile(`^main: \w* \(exit code \d+\): `)

// Tasks returns the tasks of a generated Workflow, each after those that it depends on.
func Tasks(workflow *wfv1.Workflow) ([]Task, error) {
	nodes, err := Nodes(workflow)
	if err != nil {
		return nil, err
	}
	return TasksAt(workflow, nodes), nil
}

// TasksAt is Tasks for a caller that has the Workflow's Nodes already.
func TasksAt(workflow *wfv1.Workflow, nodes wfv1.Nodes) []Task {
	templates := workflow.GetExecSpec().Templates
	if len(templates) == 0 || templates[0].DAG == nil {
		return nil
	}
	stages := map[string]*wfv1.DAGTemplate{}
	for i := range templates {
		stages[templates[i].Name] = templates[i].DAG
	}
	var tasks []Task
	for _, declared := range templates[0].DAG.Tasks {
		task := readTask(workflow, nodes, workflow.Name, declared)
		if stage := stages[declared.Template]; stage != nil && task.App == "" {
			tasks = append(tasks, readStage(workflow, nodes, task, stage)...)
		} else {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

// readStage returns the tasks of a nested DAG, and then the join that it stands for.
func readStage(workflow *wfv1.Workflow, nodes wfv1.Nodes, whole Task, stage *wfv1.DAGTemplate) []Task {
	tasks, followed := make([]Task, 0, len(stage.Tasks)+1), graph.Set{}
	for _, declared := range stage.Tasks {
		task := readTask(workflow, nodes, workflow.Name+"."+whole.Name, declared)
		for _, name := range task.After {
			followed[name] = true
		}
		if task.After == nil {
			task.After = whole.After
		}
		// The engine makes no nodes for the tasks of a stage that it omits.
		if whole.Phase == wfv1.NodeOmitted {
			task.Phase, task.Message = whole.Phase, whole.Message
		}
		tasks = append(tasks, task)
	}
	join := Task{Name: whole.Name, Join: true, NodeID: whole.NodeID}
	for _, task := range tasks {
		if !followed[task.Name] {
			join.After = append(join.After, task.Name)
		}
	}
	if whole.Phase == wfv1.NodeSucceeded {
		join.Phase, join.Started, join.Finished = whole.Phase, whole.Finished, whole.Finished
	} else if whole.Phase.Fulfilled(nil) {
		join.Phase = wfv1.NodeOmitted
	}
	return append(tasks, join)
}

// readTask reads a task of the DAG whose node has the name within.
func readTask(workflow *wfv1.Workflow, nodes wfv1.Nodes, within string, declared wfv1.DAGTask) Task {
	task := Task{Name: declared.Name, Join: declared.Template == generator.JoinTemplate, NodeID: workflow.NodeID(within + "." + declared.Name)}
	if declared.Depends != "" {
		task.After = strings.Split(strings.ReplaceAll(declared.Depends, ".Succeeded", ""), " && ")
	}
	for _, parameter := range declared.Arguments.Parameters {
		switch value := parameter.GetValue(); parameter.Name {
		case generator.ParameterApp:
			task.App = cmp.Or(task.App, value)
		case generator.ParameterTarget:
			if task.App, task.Gate = value, declared.Template; declared.TemplateRef != nil {
				task.Gate = declared.TemplateRef.Template
			}
		case "plan":
			task.Plan = strings.ReplaceAll(value, "{{workflow.uid}}", string(workflow.UID))
		}
	}
	node := nodes[task.NodeID]
	task.Phase, task.Message, task.Started, task.Finished = node.Phase, node.Message, node.StartedAt.Time, node.FinishedAt.Time
	// A retry node's own message is about retrying; the last pod has the step's.
	for _, child := range node.Children {
		if attempt := nodes[child]; node.Type == wfv1.NodeTypeRetry && strings.HasPrefix(attempt.Name, node.Name+"(") {
			task.Message = attempt.Message
		}
	}
	task.Message = strings.TrimSpace(enginePrefix.ReplaceAllString(task.Message, ""))
	return task
}
