// Package attempts begins, moves on and ends an attempt, which is the way of an app or a ring through one release.
package attempts

import (
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/workflow"
)

// Begin gives the app an attempt.
func Begin(a *model.App, attempt *record.Attempt) {
	a.Record.BeginAttempt(attempt)
	notes := &a.Notes
	notes.FailedHook, notes.Refusal, notes.UnhealthySince = "", "", time.Time{}
	notes.Diagnosis, notes.Diagnosing = nil, false
	EnterGate(a, attempt.Stage, attempt.Gate)
	if a.Cluster != nil && attempt.Action == record.Check {
		a.Ring.Record.Bypass(attempt.Release)
	}
	a.World.WakeAt(a.World.Now)
}

// Enter moves the app's attempt to the start of a stage.
func Enter(a *model.App, stage record.Stage) { EnterGate(a, stage, 0) }

// EnterGate is Enter, past some of the stage's gates.
func EnterGate(a *model.App, stage record.Stage, gatesPassed int) {
	a.Record.Attempt.Enter(stage, gatesPassed, a.World.Now, a.Timeout())
	a.Notes.ProgressedAt = a.World.Now
	NoteStarting(a)
}

// NoteStarting keeps the time since which the app has been waiting to start a sync.
func NoteStarting(a *model.App) {
	if a.Record == nil || !a.Record.Attempt.At(record.Starting) {
		a.Notes.StartingSince = time.Time{}
	} else if a.Notes.StartingSince.IsZero() {
		a.Notes.StartingSince = a.World.Now
	}
}

// Abandon ends the app's attempt with no outcome, if it has one. why is a clause about the app.
func Abandon(a *model.App, why string) {
	if part := a.Part(); part != nil {
		// The gates may have been edited, so the attempt's position in them says nothing of the part.
		endTaskAt(a, part, part.FirstOpen(), wfv1.NodeFailed, workflow.SupersededPrefix+a.ID+" "+why)
	}
	if a.Record.Attempt.At(record.Syncing) {
		a.Record.SeeCluster(hasLostItsCluster(a))
	}
	a.Record.DropAttempt()
}

// Interrupt is Abandon for a sync that is failing or stuck.
func Interrupt(a *model.App, why string) {
	a.Record.Interrupt()
	Abandon(a, why)
}

// LeaveRun has the attempt go on in a new run, where the gates after the sync begin again.
func LeaveRun(a *model.App) {
	a.Record.Attempt.MoveToRun(0)
	if a.Record.Attempt.Stage >= record.AtGatesAfter {
		Enter(a, record.Verifying)
	}
}

// EndTask notes how the task that the attempt is at has ended.
func EndTask(a *model.App, phase wfv1.NodePhase, message string) {
	if part, place := a.Position(); part != nil {
		endTaskAt(a, part, place, phase, message)
	}
}

func endTaskAt(a *model.App, part *model.Part, place int, phase wfv1.NodePhase, message string) {
	if place < part.Len() && part.Task(place).EndsAhead() {
		part.End(place, workflow.Ending{Phase: phase, Message: argoapi.OneLine(message), Started: a.Record.Attempt.Since, Finished: a.World.Now})
	}
}
