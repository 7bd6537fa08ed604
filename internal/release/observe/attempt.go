package observe

import (
	"cmp"
	"slices"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/workflow"
)

// Begin gives the app an attempt.
func Begin(a *model.App, attempt *record.Attempt) {
	a.Record.Attempt, a.Record.Asked = attempt, nil
	notes := &a.Notes
	notes.FailedHook, notes.Refusal, notes.UnhealthySince = "", "", time.Time{}
	notes.Diagnosis, notes.Diagnosing = nil, false
	gate := attempt.Gate
	enter(a, attempt.Stage)
	attempt.Gate = gate
	if a.Cluster != nil && attempt.Action == record.Check {
		noteBypass(a.Ring, attempt.Release)
	}
	a.World.WakeAt(a.World.Now)
}

// enter moves the app's attempt to the start of a stage.
func enter(a *model.App, stage record.Stage) {
	attempt, now := a.Record.Attempt, a.World.Now
	// A sync and the wait for Ready after it are one step, with one deadline.
	if continuesStep := attempt.Stage == record.Syncing && stage == record.Verifying; !continuesStep {
		attempt.Since, attempt.Deadline, attempt.Extended = now, time.Time{}, false
	}
	if attempt.Deadline.IsZero() && (stage == record.Syncing || stage == record.Verifying) {
		attempt.Deadline = now.Add(a.Timeout())
	}
	attempt.Stage, attempt.Gate, attempt.ReadySince = stage, 0, time.Time{}
	a.Notes.ProgressedAt = now
	noteStarting(a)
}

func noteStarting(a *model.App) {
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
		a.Record.LostCluster = hasLostItsCluster(a)
	}
	a.Record.Attempt = nil
}

// Interrupt is Abandon for a sync that is failing or stuck. Neither the app nor any after it takes that release again.
func Interrupt(a *model.App, why string) {
	rec := a.Record
	rec.Deployed, rec.Passed = max(rec.Deployed, rec.Attempt.Release+1), nil
	rec.Interruptions++
	Abandon(a, why)
}

// leaveRun has the attempt go on in a new run, where the gates after the sync begin again.
func leaveRun(a *model.App) {
	attempt := a.Record.Attempt
	attempt.Run = 0
	if attempt.Stage >= record.AtGatesAfter {
		enter(a, record.Verifying)
	}
}

// endTask notes how the task that the attempt is at has ended.
func endTask(a *model.App, phase wfv1.NodePhase, message string) {
	if part, place := a.Position(); part != nil {
		endTaskAt(a, part, place, phase, message)
	}
}

func endTaskAt(a *model.App, part *model.Part, place int, phase wfv1.NodePhase, message string) {
	if place < part.Len() && part.Task(place).EndsAhead() {
		part.End(place, workflow.Ending{Phase: phase, Message: argoapi.OneLine(message), Started: a.Record.Attempt.Since, Finished: a.World.Now})
	}
}

// advance takes the app's attempt as far as what has been seen allows.
func advance(a *model.App) {
	for a.Record.Attempt != nil {
		before := *a.Record.Attempt
		advanceOnce(a)
		if after := a.Record.Attempt; after == nil || after.Stage == before.Stage && after.Gate == before.Gate {
			return
		}
	}
}

func advanceOnce(a *model.App) {
	attempt := a.Record.Attempt
	switch attempt.Stage {
	case record.Syncing:
		followSync(a)
		return
	case record.Confirming:
		confirm(a)
		return
	}
	part, place := a.Position()
	if part == nil {
		if lacksTheTask := a.Part() != nil; lacksTheTask {
			leaveRun(a)
		}
		return
	}
	for earlier := range place {
		part.End(earlier, workflow.Ending{Phase: wfv1.NodeSucceeded, Started: a.World.Now, Finished: a.World.Now})
	}
	switch task := part.Task(place); {
	case task.Superseded():
		leaveRun(a)
	case a.Gate() != nil:
		followGate(a, task)
	case task.Ended() && task.Phase != wfv1.NodeSucceeded:
		fail(a, strings.TrimPrefix(task.Message, a.ID+" "))
	case a.IsRing():
		// Its step is what its clusters do, which is judged.
	case attempt.Stage == record.Starting:
		checkStart(a)
	default:
		verify(a)
	}
}

func checkStart(a *model.App) {
	attempt := a.Record.Attempt
	if a.Notes.Refusal != "" {
		fail(a, "could not be synced: "+a.Notes.Refusal)
		return
	}
	if attempt.Action != record.Sync || !attempt.Equal(a.Compared()) || !a.Fresh() {
		return
	}
	attempt.NonEmpty = !a.Live.Emptied()
	switch {
	case a.SyncReason(attempt.Target) == "" || a.SyncedByOthers():
		attempt.Action = record.Check
		enter(a, record.Verifying)
	case !attempt.NonEmpty && a.Prunes() && !a.Live.Automated().AllowEmpty:
		fail(a, "has no resources at "+argoapi.Short(attempt.Revisions)+", so pruning would delete all of it; set automated.allowEmpty if that is meant")
	}
}

func followSync(a *model.App) {
	attempt, notes, last := a.Record.Attempt, &a.Notes, a.Live.LastOperation()
	notes.FailedHook = cmp.Or(last.FailedHook(), notes.FailedHook)
	if progress := last.Phase + last.Message; progress != notes.Progress || last.HookRunning() {
		notes.Progress, notes.ProgressedAt = progress, a.World.Now
	}
	cause := last.Cause()
	if !strings.Contains(cause, notes.FailedHook) {
		cause = notes.FailedHook + "; since then: " + cause
	}
	switch {
	case last.Succeeded():
		a.Record.LostCluster = false
		enter(a, record.Verifying)
	case attempt.Colliding == nil && last.DefersPrune() && !last.HookRunning() && len(a.Live.Colliding()) > 0:
		attempt.Colliding = a.Live.Colliding()
		enter(a, record.Starting)
	case a.Cluster != nil && last.LostItsCluster() && !last.HookRunning():
		// Argo CD's own retries would update the cluster out of its turn.
		fail(a, "failed to sync: "+cause)
	case last.Failed() && last.DefersPrune() && len(a.Live.MayCollide()) > 0:
		fail(a, "failed to sync; if its leftover "+a.Live.MayCollide()[0].String()+" is in the way, give it deferPrune: false; "+cause)
	case last.Failed():
		failForHealth(a, "failed to sync: "+cause)
	case last.Pending():
		wait(a, "waits for Argo CD to start the sync")
	case last.HeldByWindow():
		awaitWindow(a)
	case a.Live.Status.Health.Status == argoapi.Suspended:
		wait(a, "has a resource that is paused, as a Rollout is until it is promoted; its sync to "+argoapi.Short(attempt.Revisions)+" is "+cause)
	case cause == last.Phase:
		wait(a, "is syncing to "+argoapi.Short(attempt.Revisions))
	default:
		wait(a, "is syncing to "+argoapi.Short(attempt.Revisions)+": "+cause)
	}
}

// awaitWindow is for a sync that Argo CD has paused. The time of a freeze is not the app's. The hold pauses one for a moment only.
func awaitWindow(a *model.App) {
	// Argo CD goes on with it at its next look at the app.
	const lookEvery = 30 * time.Second
	attempt, now := a.Record.Attempt, a.World.Now
	clause := "is syncing to " + argoapi.Short(attempt.Revisions)
	if closed := a.Project().Closed(a.Live, now); closed != "" {
		attempt.Extended, a.Notes.ProgressedAt = true, now
		a.World.WakeAt(now.Add(lookEvery))
		wait(a, clause+", and is paused by a sync window: "+closed)
		return
	}
	a.PollAt = slices.MaxFunc([]time.Time{a.Notes.Answered.Ended, attempt.Since}, time.Time.Compare).Add(lookEvery)
	wait(a, clause)
}

// wait says what the attempt waits for, and fails it at its deadline. Time that goes to a person or to a hook is not cut short.
func wait(a *model.App, clause string) {
	attempt, now := a.Record.Attempt, a.World.Now
	attempt.Extended = attempt.Extended || a.Live.AwaitsPerson() && a.Gate() == nil
	if !now.Before(attempt.Deadline) {
		hookRuns := attempt.Stage == record.Syncing && a.Live.LastOperation().HookRunning()
		if !attempt.Extended && !hookRuns {
			failForHealth(a, "timed out: "+a.ID+" "+clause)
			return
		}
		attempt.Deadline, attempt.Extended = now.Add(a.Timeout()), hookRuns
	}
	a.Doing = clause
	if overran := now.Sub(attempt.Since) > a.Timeout(); overran && a.Live.LastOperation().HookRunning() {
		a.Doing += "; that is past its timeout of " + a.Timeout().String() + ", but only `syncdag stop` ends a running hook"
	}
	a.World.WakeAt(attempt.Deadline)
	poll(a)
}

// poll asks for a status less and less often. Argo CD drops one that the API server failed to take, and looks again only after minutes.
func poll(a *model.App) {
	const first, longest = 15 * time.Second, 4 * time.Minute
	since := a.Record.Attempt.Since
	last := a.Notes.Answered.Ended
	if last.Before(since) {
		last = since
	}
	a.PollAt = model.Earliest(a.PollAt, last.Add(min(max(last.Sub(since), first), longest)))
}

// confirm waits for a status from after the last gate. That shows every edit of the apps that came before the gate's end.
func confirm(a *model.App) {
	if a.IsRing() || a.RefreshedSince(a.Record.Attempt.Since) {
		pass(a)
		return
	}
	a.Doing, a.PollAt = "is being checked", a.World.Now
}
