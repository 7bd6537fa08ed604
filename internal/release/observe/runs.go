package observe

import (
	"cmp"
	"slices"
	"strings"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/workflow"
)

// closeRun forgets a run. An attempt that is still in it goes on in a new one.
func closeRun(w *model.World, number int64) {
	if run := w.Run(number); run != nil {
		run.Closed = true
	}
	for _, a := range w.Recorded {
		if attempt := a.Record.Attempt; attempt != nil && attempt.Run == number && attempt.Stage != record.Confirming {
			attempts.LeaveRun(a)
		}
		if asked := a.Record.Asked; asked != nil && asked.Run == number {
			a.Record.DropAsked()
		}
	}
	w.Ledger.OpenRuns = record.Releases(w.Ledger.OpenRuns).Where(func(open int64) bool { return open != number })
	w.Runs = slices.DeleteFunc(w.Runs, func(run *model.Run) bool { return run.Number == number })
}

func noteStoppedAndLostRuns(w *model.World) {
	for _, number := range w.Ledger.OpenRuns {
		switch run := w.Run(number); {
		case run == nil || isForAnotherEngine(w, run.Workflow):
			closeRun(w, number)
		case workflow.Stopped(run.Workflow) && run.Broken == "":
			noteStop(w, run)
			closeRun(w, number)
		}
	}
}

// isForAnotherEngine reports a run that no engine has taken up, and that the AppGraph would now give to another.
func isForAnotherEngine(w *model.World, wf *wfv1.Workflow) bool {
	spec := w.Spec()
	return wf.Status.Phase == "" && (wf.Labels[v1alpha1.LabelInstanceID] != spec.Workflow.InstanceID || wf.Namespace != workflow.Namespace(*spec))
}

// noteStop fails the apps that the run had yet to release. Nothing that was known at the stop is tried by itself, unless another run has it.
func noteStop(w *model.World, run *model.Run) {
	for id, part := range run.Parts {
		a := w.Nodes[id]
		if a == nil || a.Record == nil || !wasStopped(a, part) {
			continue
		}
		failure := v1alpha1.Failure{Message: "was not released, as " + run.Workflow.Name + " was stopped", Final: true, Stopped: true, Release: run.Release}
		if isIn(a, run) {
			a.Record.DropAttempt()
		}
		if part.Step().RollsBack() {
			attempts.EndUndo(a, run.Workflow.Name+" was stopped")
			continue
		}
		if a.UnusedParts() == nil {
			failure.Release = w.Newest()
		}
		a.Record.DropOffers()
		attempts.FailAt(a, record.Target{Revisions: a.RevisionsAt(failure.Release), Spec: a.Spec}, failure)
	}
}

// isIn also holds for an attempt that has yet to be given a run.
func isIn(a *model.App, run *model.Run) bool {
	attempt := a.Record.Attempt
	return attempt != nil && (attempt.Run == run.Number || attempt.Run == 0)
}

func wasStopped(a *model.App, part *model.Part) bool {
	rec, run := a.Record, part.Run
	if isAtEarlierRelease := rec.Attempt != nil && rec.Attempt.Release < run.Release; isIn(a, run) || rec.Attempt != nil && !isAtEarlierRelease {
		return isIn(a, run)
	}
	if a.IsRing() {
		return false
	}
	isDone := part.Task(part.Len()-1).Phase == wfv1.NodeSucceeded || rec.Deployed > run.Release
	passedElsewhere := rec.Deployed == run.Release && rec.Passed.Has(run.Release) && strings.HasPrefix(part.Task(0).Message, workflow.SupersededPrefix)
	hasFailed := rec.Failure != nil && rec.Failure.Final && rec.Failure.Release >= a.World.Newest()
	return !isDone && !passedElsewhere && !hasFailed && !rec.RolledBack
}

// noteFinishedRuns fails the attempts that are left in a run which has ended, or never began. A sync is first followed to its end.
func noteFinishedRuns(w *model.World) {
	for _, run := range slices.Clone(w.Runs) {
		isLeft := func(a *model.App) bool {
			return a.Record.Attempt != nil && a.Record.Attempt.Run == run.Number && !a.Record.Attempt.At(record.Confirming)
		}
		if !run.Over() || slices.ContainsFunc(w.Apps, func(a *model.App) bool { return isLeft(a) && a.Record.Attempt.At(record.Syncing) }) {
			continue
		}
		why := cmp.Or(run.Broken, "was not reached by "+run.Workflow.Name+": "+cmp.Or(run.Workflow.Status.Message, "it ended first"))
		isUnreadable := run.Broken != "" && run.Workflow.UID != ""
		for _, a := range w.Recorded {
			if isLeft(a) {
				attempts.FailWith(a, v1alpha1.Failure{Message: why, Final: isUnreadable})
			}
		}
		closeRun(w, run.Number)
	}
}
