package attempts

import (
	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/workflow"
)

// FailForHealth is Fail with the resource that is behind the app's health, once the controller has found that.
func FailForHealth(a *model.App, clause string) {
	health := a.Live.Status.Health.Status
	if health != argoapi.Progressing && health != argoapi.Degraded {
		Fail(a, clause)
		return
	}
	Diagnose(a)
	if a.Notes.Diagnosis == nil {
		a.Doing = clause
		return
	}
	Fail(a, clause+*a.Notes.Diagnosis)
}

// Diagnose has the controller look for the resource that is behind the app's present health, unless that is known.
func Diagnose(a *model.App) {
	notes := a.Notes
	if health := a.Live.Status.Health.Status; notes.DiagnosedHealth != health {
		notes.DiagnosedHealth, notes.Diagnosis = health, nil
	}
	notes.Diagnosing = notes.Diagnosis == nil
}

// Fail ends the attempt at the task that it is at. A gate's failure is a verdict, and is never tried again by itself.
func Fail(a *model.App, clause string) {
	attempt, gate := a.Record.Attempt, a.Gate()
	EndTask(a, record.Failed, v1alpha1.SentenceAbout(a.ID, clause))
	failure := v1alpha1.Failure{Message: clause, Final: gate != nil, Rejected: a.AwaitsApproval()}
	if gate != nil {
		failure.Message = "failed its gate " + gate.Template + ": " + clause
	}
	if task := a.ShownTask(); gate != nil && !workflow.BuiltIn(*gate) && task != nil {
		wf := a.Part().Run.Workflow
		failure.Workflow, failure.Node = argoapi.ID(wf.Namespace, wf.Name), task.FailedPodNodeID
	}
	failure.Tried = attempt.Begun() && !IsWorthRepeating(a)
	if failure.Tried && attempt.Action != record.RollBack && !isOutage(a) {
		a.Blamed = attempt
	}
	FailWith(a, failure)
}

// FailWith ends the app's attempt with a failure. After a rollback's, all is as its operation has left it.
func FailWith(a *model.App, failure v1alpha1.Failure) {
	rec, attempt := a.Record, a.Record.Attempt
	EndTask(a, record.Failed, v1alpha1.SentenceAbout(a.ID, failure.Message))
	rec.DropAttempt()
	if attempt.Action == record.RollBack {
		EndUndo(a, failure.Message)
		return
	}
	rec.DropOffer(attempt.Release)
	Count(a)
	if rec.HasVerdictAfter(attempt.Release) {
		rec.TakeBackAll()
		return
	}
	failure.Release = attempt.Release
	FailAt(a, attempt.Target, failure)
}

// FailAt enters a failure with a target, whether or not an attempt has tried that.
func FailAt(a *model.App, target record.Target, failure v1alpha1.Failure) {
	failure.Target = a.TryOf(target, failure.Stopped)
	failure.Revision = argoapi.Short(target.Revisions)
	failure.Message = argoapi.OneLine(failure.Message)
	a.Record.Fail(failure)
	a.World.Urgent = true
}

// EndUndo takes "" for a rollback that has succeeded. One that has failed is never tried again by itself.
func EndUndo(a *model.App, failure string) {
	if a.IsUndoing() {
		a.Record.EndUndo(failure)
		a.World.Urgent = true
	}
}

// Count lengthens the pause before the app's next retry or self-heal.
func Count(a *model.App) {
	a.Record.CountAttempt(a.World.Now, 2*max(model.MaxBackoff, a.PeriodicPause()))
}

// isOutage reports that Argo CD has not done its part, or could not.
func isOutage(a *model.App) bool {
	last, attempt := a.Live.LastOperation(), a.Record.Attempt
	isUnanswered := attempt.At(record.Verifying) && !a.ComparedSinceOperation()
	if probe := a.Probe(); probe != nil && !probe.Succeeded() {
		return true
	}
	cannotCompare := a.Live.HasError() && !a.Live.CannotBeRendered()
	return last.Pending() || last.Interrupted() || isUnanswered || cannotCompare
}

// IsWorthRepeating gives a sync that an outage cut short a few more chances at the same revision.
func IsWorthRepeating(a *model.App) bool {
	const maxAttempts = 5
	return a.Live.LastOperation().Interrupted() && a.Record.Attempts+1 < maxAttempts
}
