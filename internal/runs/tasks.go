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
	spec := workflow.GetExecSpec()
	if len(spec.Templates) == 0 || spec.Templates[0].DAG == nil {
		return nil
	}
	var tasks []Task
	for _, declared := range spec.Templates[0].DAG.Tasks {
		task := Task{Name: declared.Name, Join: declared.Template == generator.JoinTemplate, NodeID: workflow.NodeID(workflow.Name + "." + declared.Name)}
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
		tasks = append(tasks, task)
	}
	return tasks
}
