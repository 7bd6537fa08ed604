package runs

import (
	"cmp"
	"slices"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/workflow"
)

// NoteStops enters the runs whose Workflow a person has stopped.
func NoteStops(w *model.World) {
	for _, run := range w.Runs {
		if run.Workflow != nil && workflow.Stopped(run.Workflow) && run.Broken == "" && !run.Stopped {
			stop(w, run)
		}
	}
}

// StopAll is for a person's request, and returns the numbers of the runs that it has stopped.
func StopAll(w *model.World) (stopped []int64) {
	for _, run := range w.Runs {
		if run.IsOpen() {
			stop(w, run)
			stopped = append(stopped, run.Number)
		}
	}
	for _, a := range w.Recorded {
		if offer := a.Granted(); offer != nil {
			// It waits in no run, as in a freeze.
			a.Record.DropOffer(offer.Release)
		}
		if a.IsUndoing() {
			a.Record.DropAttempt()
			attempts.EndUndo(a, "it was stopped before its turn")
		}
	}
	return stopped
}

// stopWaitingUndos ends the rest of an app's rollback, which is in no run yet. That would go ahead of the app.
func stopWaitingUndos(stopped *model.App, why string) {
	cause := stopped.Record.Undo.Cause
	for _, a := range stopped.World.Apps {
		if a.IsUndoing() && a.Record.Attempt == nil && a.Record.Undo.Cause == cause {
			attempts.EndUndo(a, why)
		}
	}
}

// stop fails the apps that the run had yet to release. Nothing that was known at the stop is tried by itself, unless another run has it.
func stop(w *model.World, run *model.Run) {
	name := model.RunName(w.Name(), run.Number)
	for part := range run.EachPart {
		a := cmp.Or(w.Nodes[part.App], w.SuccessorOf(part.App))
		isStopped := a != nil && a.Record != nil && wasStopped(a, part)
		part.End(record.Verdict{Result: record.Failed, Message: part.App + " was not released, as its run was stopped", Finished: w.Now})
		if !isStopped {
			continue
		}
		if isInOrAboutToBe(a, run) {
			a.Record.DropAttempt()
		}
		if part.Rollback && a.IsUndoing() {
			stopWaitingUndos(a, name+" was stopped")
		}
		if part.Rollback {
			attempts.EndUndo(a, name+" was stopped")
			continue
		}
		failure := v1alpha1.Failure{Message: "was not released, as " + name + " was stopped", Final: true, Stopped: true, Release: run.Release}
		if a.UnusedParts() == nil {
			failure.Release = w.Newest()
		}
		a.Record.DropOffers()
		attempts.FailAt(a, record.Target{Revisions: a.RevisionsAt(failure.Release), Spec: a.Spec}, failure)
	}
	run.Stopped, w.Urgent = true, true
	end(w, run, "")
}

func isInOrAboutToBe(a *model.App, run *model.Run) bool {
	return a.IsIn(run) || a.Record.Attempt != nil && a.Record.Attempt.Run == 0
}

func wasStopped(a *model.App, part *model.Part) bool {
	rec, run := a.Record, part.Run
	isReleasedElsewhere := rec.Attempt != nil && rec.Attempt.Action != record.RollBack && rec.Attempt.Release >= run.Release
	switch {
	case isInOrAboutToBe(a, run):
		return true
	case part.Rollback:
		return part.Unused() && isForUndo(a, part)
	case a.IsOutsideOrder() || isReleasedElsewhere:
		return false
	}
	isDone := part.Result() == record.Passed || rec.Deployed > run.Release
	passedElsewhere := rec.Deployed == run.Release && rec.Passed.Has(run.Release) && part.Tasks[0].Verdict.Result == record.Superseded
	hasFailed := rec.Failure != nil && rec.Failure.Final && rec.Failure.Release >= a.World.Newest()
	return !isDone && !passedElsewhere && !hasFailed && !rec.RolledBack
}

// isForUndo reports the part that the app's rollback is to begin in.
func isForUndo(a *model.App, part *model.Part) bool {
	return a.IsUndoing() && a.Record.Attempt == nil && slices.Equal(part.Revisions, a.Record.Undo.Revisions)
}

// EndLost ends the runs whose Workflow has gone, or is for another engine than the AppGraph now names.
func EndLost(w *model.World) {
	for _, run := range w.Runs {
		if run.IsOpen() && (run.Workflow == nil || isForAnotherEngine(w, run.Workflow)) {
			end(w, run, "was left to another run")
		}
	}
}

func isForAnotherEngine(w *model.World, wf *wfv1.Workflow) bool {
	spec := w.Spec()
	return wf.Status.Phase == "" && (wf.Labels[v1alpha1.LabelInstanceID] != spec.Workflow.InstanceID || wf.Namespace != workflow.Namespace(*spec))
}

// end closes the parts that are still open. Their attempts go on in a new run.
func end(w *model.World, run *model.Run, why string) {
	for part := range run.EachPart {
		part.End(record.Verdict{Result: record.Superseded, Message: part.App + " " + why, Finished: w.Now})
	}
	for _, a := range w.Recorded {
		if a.IsIn(run) && !a.Record.Attempt.At(record.Confirming) {
			attempts.LeaveRun(a)
		}
		dropAsked(a, run)
	}
	run.Ended = cmp.Or(run.Ended, w.Now)
}

func dropAsked(a *model.App, run *model.Run) {
	if isAskedIn(a, run) {
		a.Record.DropAsked()
		a.World.WakeAt(a.World.Now)
	}
}

func isAskedIn(a *model.App, run *model.Run) bool {
	return a.Record != nil && a.Record.Asked != nil && a.Record.Asked.Run == run.Number
}
