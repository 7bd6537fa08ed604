// Package gates follows the gates of an app or a ring: soaks, approvals, and those that Argo Workflows runs.
package gates

import (
	"cmp"
	"slices"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/templates"
)

// Follow moves an attempt on that is at a gate.
func Follow(a *model.App) {
	gate, task := *a.Gate(), a.ShownTask()
	switch {
	case gate.Is(templates.Soak):
		soak(a, gate)
	case task == nil:
		// Its Workflow is lost, so it is about to get another.
	case task.Superseded():
		attempts.LeaveRun(a)
	case !gate.Is(templates.Approve):
		followEngine(a, task)
	case isEndedInWorkflow(a):
		noteAnswerInWorkflow(a, task)
	}
}

// isEndedInWorkflow reports that the node of the app's gate has a verdict. The engine's own deadline gives none.
func isEndedInWorkflow(a *model.App) bool {
	task := a.ShownTask()
	return task != nil && task.Ended() && !workflow.RanOutOfTime(a.Part().Run.Workflow, *task)
}

// followEngine is for a gate that Argo Workflows runs.
func followEngine(a *model.App, task *workflow.Task) {
	run, message := a.Part().Run, record.Unproven(task.Message)
	switch {
	case task.Phase == wfv1.NodeSucceeded:
		attempts.EndTask(a, record.Passed, message)
		passGate(a)
	case isEndedInWorkflow(a):
		attempts.Fail(a, message)
		if task.Phase == wfv1.NodeError {
			// The engine could not run the gate, which says nothing of the release.
			a.Blamed = nil
		}
	case run.IsOutOfEngine() && run.Started.Before(a.Record.Attempt.Since):
		attempts.LeaveRun(a)
	case run.IsOutOfEngine():
		// Not even a Workflow that was made for this gate has run it. The next comes after a pause.
		why := cmp.Or(run.Broken, "was not reached by "+run.Workflow.Name+": "+cmp.Or(run.Workflow.Status.Message, "it ended first"))
		isUnreadable := run.Broken != "" && run.Workflow.UID != ""
		attempts.FailWith(a, v1alpha1.Failure{Message: record.Unproven(why), Final: isUnreadable})
	case !task.StartBy.IsZero() && message != "":
		a.Doing = "is at its gate " + task.Gate + ", whose pod has not started: " + message
	case task.Phase == "":
		a.Doing = "waits for Argo Workflows to start a gate: " + task.Gate
	default:
		a.Doing = "is at its gate " + task.Gate
	}
}

func passGate(a *model.App) {
	attempt, policy := a.Record.Attempt, a.Node.Policy
	stage, next := attempt.Stage, attempt.Gate+1
	notSoak := func(gate v1alpha1.TemplateCall) bool { return !gate.Is(templates.Soak) }
	switch {
	case stage == record.AtGatesBefore && next == len(policy.Before):
		attempts.Enter(a, record.Starting)
	case stage == record.AtGatesBefore || next < len(policy.After):
		attempts.EnterGate(a, stage, next)
	case slices.ContainsFunc(policy.After, notSoak):
		attempts.Enter(a, record.Confirming)
	default:
		attempts.Pass(a)
	}
}
