// Package attempts begins, moves on and ends an attempt, which is the way of an app or a ring through one release.
package attempts

import (
	"time"

	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Begin gives the app an attempt.
func Begin(a *model.App, attempt *record.Attempt) {
	a.Record.BeginAttempt(attempt)
	notes := a.Notes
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
	EndTask(a, record.Superseded, a.ID+" "+why)
	a.Record.DropAttempt()
}

// Interrupt is Abandon for a sync that is failing or stuck.
func Interrupt(a *model.App, why string) {
	a.Record.Interrupt()
	Abandon(a, why)
}

// LeaveRun has the attempt go on in a new run, with the gates that it has yet to pass.
func LeaveRun(a *model.App) { a.Record.Attempt.MoveToRun(0) }

// EndTask gives a verdict to the task that the app's attempt is at, if it is in a run.
func EndTask(a *model.App, result record.Result, message string) {
	if part := a.Part(); part != nil {
		attempt, now := a.Record.Attempt, a.World.Now
		part.PassUpTo(attempt.Task(), now)
		// The gates may have been edited, so what the part has waited for is told by its own task.
		shown := part.Shown(part.FirstUnpassed().Name)
		part.End(record.Verdict{Result: result, Message: message, Started: attempt.Since, Finished: now, ByPerson: shown != nil && shown.ForPerson})
	}
}
