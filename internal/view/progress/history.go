package progress

import (
	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/workflow"
)

// FromHistory is Describe for an AppGraph's run that has ended with no Workflow to show it. Each app is one task.
func FromHistory(namespace, name string, ended v1alpha1.Run) Run {
	run := Run{Namespace: namespace, Name: name, Phase: wfv1.WorkflowSucceeded, Release: ended.Release, Seconds: float64(ended.Seconds), CriticalPath: ended.CriticalPath}
	for _, app := range ended.Apps {
		task := workflow.Task{Name: app.Name, App: app.Name, Phase: wfv1.NodeSucceeded, Message: app.Message}
		switch app.Outcome {
		case v1alpha1.OutcomeFailed:
			task.Phase, run.Phase = wfv1.NodeFailed, wfv1.WorkflowFailed
		case v1alpha1.OutcomeSuperseded:
			task.Phase, run.Phase = wfv1.NodeOmitted, wfv1.WorkflowFailed
		}
		run.Tasks = append(run.Tasks, Task{Task: task, Seconds: float64(app.Seconds)})
	}
	return run
}
