package workflow

import (
	"slices"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
)

// Ending is how a step or a gate ended.
type Ending struct {
	Phase             wfv1.NodePhase
	Message           string
	Started, Finished time.Time
}

// Halted says why a Workflow may start no sync now, or returns "".
func Halted(wf *wfv1.Workflow, now time.Time) string {
	spec := wf.GetExecSpec()
	switch {
	case Stopped(wf):
		return "was stopped"
	case wf.DeletionTimestamp != nil || wf.Status.Fulfilled():
		return "has ended"
	case wf.Status.Phase != wfv1.WorkflowRunning:
		return "has not been admitted by Argo Workflows"
	case Suspended(wf):
		return "is suspended"
	case spec.ActiveDeadlineSeconds != nil && now.After(wf.Status.StartedAt.Add(time.Duration(*spec.ActiveDeadlineSeconds)*time.Second)):
		return "is past its deadline"
	}
	return ""
}

// RanOutOfTime reports a task that has failed at or after the deadline of its whole Workflow.
func RanOutOfTime(wf *wfv1.Workflow, task Task) bool {
	seconds := wf.GetExecSpec().ActiveDeadlineSeconds
	return seconds != nil && task.Phase.FailedOrError() && !task.Finished.Before(wf.Status.StartedAt.Add(time.Duration(*seconds)*time.Second))
}

// Stopped reports whether someone has stopped or terminated the Workflow.
func Stopped(wf *wfv1.Workflow) bool { return wf.Spec.Shutdown.Enabled() }

// Suspended reports whether someone has suspended the Workflow.
func Suspended(wf *wfv1.Workflow) bool { return wf.Spec.Suspend != nil && *wf.Spec.Suspend }

// Advance returns the tasks as they stand once the engine has caught up: with the executor's endings,
// which are by task name, with joins passed, with what follows a failure omitted, and with the next steps Running.
func Advance(wf *wfv1.Workflow, recorded []Task, endings map[string]Ending) []Task {
	tasks, phases := slices.Clone(recorded), make(map[string]wfv1.NodePhase, len(recorded))
	for i := range tasks {
		task := &tasks[i]
		turnHasCome, doomed := task.plain, false
		for _, name := range task.After {
			turnHasCome = turnHasCome && phases[name] == wfv1.NodeSucceeded
			doomed = doomed || task.plain && phases[name].Fulfilled(nil) && phases[name] != wfv1.NodeSucceeded
		}
		ending, hasEnding := endings[task.Name]
		switch {
		case doomed && !task.Phase.FailedOrError():
			// Even a gate that has passed: it began before what it is to judge had ended.
			task.Phase = wfv1.NodeOmitted
		case task.Ended():
		case hasEnding:
			task.Phase, task.Message, task.Started, task.Finished = ending.Phase, ending.Message, ending.Started, ending.Finished
		case !turnHasCome:
		case task.Join:
			task.Phase = wfv1.NodeSucceeded
		case task.Step != "" && wf.Status.Phase == wfv1.WorkflowRunning:
			task.Phase = wfv1.NodeRunning
		default:
			task.Due = task.Phase == ""
		}
		phases[task.Name] = task.Phase
	}
	return tasks
}

// GatherFor is how long an ending that the engine does not need waits for others. Every
// write costs the API server and the engine time in proportion to the whole Workflow.
func GatherFor(tasks []Task) time.Duration {
	return max(time.Second, time.Duration(len(tasks))*20*time.Millisecond)
}

// Outcome returns the phase that advanced tasks will give their Workflow, or "" while one has yet to end.
func Outcome(tasks []Task) wfv1.WorkflowPhase {
	outcome := wfv1.WorkflowSucceeded
	for _, task := range tasks {
		switch {
		case task.Runner:
		case !task.Ended():
			return ""
		case task.Phase != wfv1.NodeSucceeded:
			outcome = wfv1.WorkflowFailed
		}
	}
	return outcome
}

// EnginesTurn reports whether advanced tasks wait for the engine: to start or retry one of them, or to end their Workflow.
func EnginesTurn(tasks []Task) bool {
	return Outcome(tasks) != "" || slices.ContainsFunc(tasks, func(task Task) bool {
		return task.Due || task.Phase == wfv1.NodePending && task.StartBy.IsZero()
	})
}

// Abandoned reports whether the runner has failed for good, and left steps that nothing else would end.
func Abandoned(tasks []Task) bool {
	return slices.ContainsFunc(tasks, func(task Task) bool { return task.Runner && task.Phase.FailedOrError() }) &&
		slices.ContainsFunc(tasks, func(task Task) bool { return task.Step != "" && !task.Ended() })
}

// ChainsAfter returns, by task name, the number of apps in the longest chain that begins with the task.
func ChainsAfter(tasks []Task) map[string]int {
	chains := make(map[string]int, len(tasks))
	for _, task := range slices.Backward(tasks) {
		if task.App != "" && task.Gate == "" {
			chains[task.Name]++
		}
		for _, name := range task.After {
			chains[name] = max(chains[name], chains[task.Name])
		}
	}
	return chains
}

// Retries reports whether a retryStrategy allows another attempt.
func Retries(strategy *wfv1.RetryStrategy) bool {
	return strategy != nil && (strategy.Limit == nil || strategy.Limit.String() != "0")
}

// RetriesWhole reports whether the engine may run the whole DAG again after a failure.
func RetriesWhole(wf *wfv1.Workflow) bool {
	spec := wf.GetExecSpec()
	return Retries(spec.RetryStrategy) || spec.TemplateDefaults != nil && Retries(spec.TemplateDefaults.RetryStrategy)
}
