// Package status is the last stage of a round: it says where things stand. No decision reads what it writes.
package status

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/plan"
	"github.com/syncdag/syncdag/internal/release/prune"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/templates"
)

// Round is what has been judged.
type Round struct {
	*model.World
	Choices     plan.Choices
	RingChoices map[*model.Ring]*plan.RingChoice
	Waits       map[*model.App]guard.Block
	Prunings    map[*model.App]prune.Pruning
	Automation  Automation
}

// standing is how an app's record reads.
type standing struct {
	state                     v1alpha1.State
	reason, message, waitsFor string
}

func blockedBy(block guard.Block) standing {
	return standing{state: block.State(), reason: block.Reason.Name, message: block.Clause(), waitsFor: block.WaitsFor}
}

// Describe writes each app's state and the AppGraph's conditions.
func (r Round) Describe() {
	for _, ring := range r.Rings {
		r.describe(ring.App, r.ofRing(ring))
	}
	for _, a := range r.Apps {
		if a.IsUndoing() && a.Record.Attempt == nil {
			r.describe(a, r.ofUndo(a))
		} else {
			r.describe(a, r.standingOf(a))
		}
	}
	for _, a := range r.Leaving {
		r.describe(a, r.ofDeletion(a))
	}
	r.shortenMessages()
	r.setConditions()
}

func (r Round) describe(a *model.App, now standing) {
	shown := record.Standing{State: now.state, Reason: now.reason, Message: now.message, WaitsFor: now.waitsFor, Pruning: r.Prunings[a].Clause()}
	if shown.Message != a.Record.Message {
		shown.Message = argoapi.OneLine(shown.Message)
	}
	if shown.Pruning != "" {
		shown.Pruning = argoapi.OneLine(shown.Pruning)
	}
	if attempt := a.Record.Attempt; attempt != nil {
		shown.Run = attempt.Run
	} else if parts := a.UnusedParts(); parts != nil {
		shown.Run = parts[0].Run.Number
	}
	if gate := a.Gate(); gate != nil {
		shown.Gate = gate.Template
	}
	a.Record.Show(shown)
}

// CauseOfRun says why an app or a ring needs one.
func CauseOfRun(a *model.App) string {
	switch {
	case a.IsRing():
		return "its gates are to pass"
	case a.Removal != nil:
		return "it is to be deleted"
	case a.IsUndoing():
		return "a rollback, as " + a.Record.Undo.Cause
	}
	return DescribeWork(a, a.Pending())
}

func (r Round) ofUndo(a *model.App) standing {
	message := fmt.Sprintf("is to be rolled back to %s", argoapi.Short(a.Record.Undo.Revisions))
	switch block, first := r.Choices[a].Block, r.Choices[a].UndoneAfter; {
	case block.Blocks():
		return standing{state: v1alpha1.StateWaiting, message: message + ", but " + block.Clause()}
	case first != nil:
		return standing{state: v1alpha1.StateRunning, message: message + " after " + first.ID, waitsFor: first.ID}
	}
	if r.Choices[a].IsReady && a.Cluster != nil {
		return standing{state: v1alpha1.StateRunning, message: message + " in its cluster's turn; `--all-at-once` lifts the ring's maxUpdate"}
	}
	return standing{state: v1alpha1.StateRunning, message: message + ", once its last operation has ended"}
}

func (r Round) standingOf(a *model.App) standing {
	choice, rec := r.Choices[a], a.Record
	block := choice.Block
	switch {
	case block.IsUnfit() && a.UnaskedParents() != nil && a.Stored.State != v1alpha1.StateInvalid:
		return standing{state: v1alpha1.StateWaiting, message: block.Clause()}
	case block.IsUnfit():
		return blockedBy(block)
	case rec.Attempt != nil:
		return r.ofAttempt(a)
	case block.State() == v1alpha1.StateSuspended:
		return standing{state: block.State(), message: describeSuspension(a)}
	case !a.Busy():
		return standing{state: v1alpha1.StateReleased, message: a.NotReady()}
	case rec.Failure != nil && !a.HasNewTry():
		return ofFailure(a)
	case block.Reason == guard.Barred:
		return blockedBy(block)
	case a.UnusedParts() != nil:
		return r.ofQueued(a)
	}
	if wait := r.waitForOthers(a); wait.message != "" {
		return wait
	}
	switch last := a.Live.LastOperation(); {
	case block.State() == v1alpha1.StateWaiting:
		return blockedBy(block)
	case last.InFlight() && a.OwnSync() != nil:
		return standing{state: v1alpha1.StateWaiting, message: "waits for its last sync to end"}
	case last.InFlight() && !last.Prune():
		return standing{state: v1alpha1.StateWaiting, message: "is being synced by " + last.Initiator()}
	}
	return standing{state: v1alpha1.StateDue, message: whyDue(a)}
}

func whyDue(a *model.App) string {
	if a.Follows != "" && a.Record.DiffersFrom == 0 {
		return "follows " + a.Follows
	}
	return DescribeWork(a, a.Pending())
}

// waitForOthers has no message where the app waits only for apps that are due themselves.
func (r Round) waitForOthers(a *model.App) standing {
	wait := func(message string, other *model.App) standing {
		return standing{state: v1alpha1.StateWaiting, message: message, waitsFor: other.ID}
	}
	switch parent, blocker := a.UnappliedBy(), r.Choices[a].Blocker; {
	case parent != nil && parent.Node.PendingSet != "":
		return standing{state: v1alpha1.StateWaiting, message: "waits for ApplicationSet " + parent.Node.PendingSet + " to generate its apps"}
	case parent != nil:
		return wait("waits for its parent "+parent.ID+" to apply it", parent)
	case blocker == nil:
	case blocker.IsRing() && blocker.Ring == a.Ring && (r.Choices[a].Block.Blocks() || blocker.Record.State == v1alpha1.StateReleased):
	case blocker.Record == nil && blocker.Node.Fault != nil:
		return wait("waits, as "+blocker.Node.Fault.Cause, blocker)
	case blocker.Record == nil:
		return wait("waits for "+blocker.ID+", which "+blocker.NotReady(), blocker)
	case blocker.Record.State != v1alpha1.StateDue:
		return wait("waits for "+blocker.ID, blocker)
	}
	return standing{}
}

func (r Round) ofQueued(a *model.App) standing {
	queued := standing{state: v1alpha1.StateRunning, message: plan.Queued.Format, reason: plan.Queued.Name}
	blocker := r.Choices[a].Blocker
	admittedByRing := blocker != nil && blocker.IsRing() && a.Cluster != nil && a.Cluster.Updating
	if blocker != nil && !admittedByRing {
		queued.waitsFor = blocker.ID
	}
	return queued
}

func (r Round) ofAttempt(a *model.App) standing {
	attempt, wait := a.Record.Attempt, r.Waits[a]
	message := cmp.Or(wait.Clause(), a.Doing, "is being checked")
	switch newer := r.Choices[a].Next; {
	case a.AwaitsApproval() && r.Choices[a].Freeze.Blocks():
		message = describeQuestion(a) + "; once approved, it " + r.Choices[a].Freeze.Clause()
	case IsQueuedInEngine(a):
		return standing{state: v1alpha1.StateRunning, reason: ReasonEngineFull, message: message + "; the engine is full"}
	case a.AwaitsApproval():
		message = describeQuestion(a)
	case attempt.At(record.Syncing) && a.Live.AwaitsPerson():
		message = "waits for a person, and " + message
	case newer != nil && plan.MayInterrupt(a, newer):
		message += fmt.Sprintf("; the newer revision %s goes out once that ends, or makes no progress for %s with no hook running", argoapi.Short(newer.Revisions), a.StuckAfter())
	}
	running := standing{state: v1alpha1.StateRunning, message: message, waitsFor: wait.WaitsFor}
	if wait.Blocks() && message == wait.Clause() {
		running.reason = wait.Reason.Name
	}
	return running
}

func describeQuestion(a *model.App) string {
	rec := a.Record
	text := fmt.Sprintf("is at its gate %s, for %s (release %d); the released revision is %s",
		templates.Approve, argoapi.Short(rec.Attempt.Revisions), rec.Attempt.Release, cmp.Or(argoapi.Short(rec.Revisions), "none"))
	if a.Removal != nil {
		text = fmt.Sprintf("is at its gate %s, for the deletion of %s by %s (release %d)",
			templates.Approve, ordering.Some(a.Removal.Apps), argoapi.Short(rec.Attempt.Revisions), rec.Attempt.Release)
	}
	if a.CarriedGates != nil {
		text += "; " + describeLoss(a)
	}
	if a.HasLostSelfHeal() {
		text += "; it has no self-heal meanwhile, as a sync would apply its new name or spec"
	}
	text += describeSignatures(rec.Approval.Signatures, rec.Attempt.Release)
	if rec.Approval.Rejection != "" {
		text += "; before this, " + rec.Approval.Rejection
	}
	return text
}

// reasonNeedsSyncByHand is that of an app whose failed sync neither auto-sync nor syncdag will repeat.
const reasonNeedsSyncByHand = "NeedsSyncByHand"

func ofFailure(a *model.App) standing {
	failed := standing{state: v1alpha1.StateFailed, message: cmp.Or(a.Record.Failure.Message, "failed")}
	owesSync := a.Record.SyncOwed || a.Live.LastSyncFailed()
	if owesSync && a.SyncedByOthers() && !a.Live.Differs(false) {
		failed.reason = reasonNeedsSyncByHand
		failed.message = "is automated and shows no difference, so it needs `argocd app sync " + a.ID + "`; it " + failed.message
	}
	return failed
}

func describeSuspension(a *model.App) string {
	switch rec := a.Record; {
	case rec.RolledBack && rec.Revisions == nil:
		return "may have been rolled back before its record was lost, and stays as it is until it is resumed"
	case rec.RolledBack && !rec.IsPinned():
		return describeUndo(a)
	case rec.RolledBack && rec.Rollback == v1alpha1.RollbackFailed:
		return "failed to be rolled back to " + argoapi.Short(rec.Undo.Revisions) + ", and stays as it is until `syncdag resume " + a.World.Name() + " --app " + a.ID + "`: " + rec.Undo.Failure
	case rec.RolledBack:
		return "was rolled back to " + argoapi.Short(rec.Revisions) + ", and stays there until it is resumed: `syncdag resume " + a.World.Name() + " --app " + a.ID + "`"
	case whyDue(a) != "":
		return "is suspended, or else it would be due: " + whyDue(a)
	}
	return "is suspended"
}

func describeUndo(a *model.App) string {
	undo := a.Record.Undo
	if undo.Failure != "" && undo.Unreached {
		return fmt.Sprintf("failed to be rolled back to %s, which changed nothing and is tried again: %s", argoapi.Short(undo.Revisions), undo.Failure)
	}
	if undo.Failure != "" && a.Live.NeverSynced() {
		return fmt.Sprintf("has yet to be rolled back, as it %s; `syncdag rollback %s --app %s --revision %s` does that",
			undo.Failure, a.World.Name(), a.ID, strings.Join(undo.Revisions, ","))
	}
	if undo.Failure != "" {
		return fmt.Sprintf("failed to be rolled back to %s; `syncdag rollback %s --app %s` tries again: %s", argoapi.Short(undo.Revisions), a.World.Name(), a.ID, undo.Failure)
	}
	goesOn := "once git is reverted, or its spec or chart version changes; any other fix needs"
	if undo.Invisible {
		goesOn = "once its spec or chart version changes; Argo CD cannot see a revert of it, so that needs"
	}
	if undo.Moved {
		goesOn = "only by a person's word, as it has changed rings; that is"
	}
	happened := "was rolled back to"
	if undo.KeptOut {
		happened = "is kept from a release that was rolled back, so it stays at"
	}
	return fmt.Sprintf("%s %s, and differs from git; it goes on %s `syncdag resume %s --app %s`; the cause: %s",
		happened, argoapi.Short(undo.Revisions), goesOn, a.World.Name(), a.ID, undo.Cause)
}
