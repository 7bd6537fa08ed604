package observe

import (
	"cmp"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/revisions"
	"github.com/syncdag/syncdag/internal/release/rollback"
)

// noteOperation accounts for each operation once, whoever started it. Argo CD keeps only the last, so all that matters of one goes into the record.
func noteOperation(a *model.App) {
	rec, last := a.Record, a.Live.LastOperation()
	if rec.Operation != a.Operation && !last.Is(rec.Operation) {
		noteHiddenRollback(a)
		noteHiddenSync(a)
		noteOperationBegan(a, last)
	}
	rec.SeeOperation(a.Operation, a.Live.Deployments())
	if rec.InFlight && rec.OutOfBand && last.Full() {
		followOutOfBandSync(a, last, false)
	}
	if rec.InFlight {
		noteAutoSynced(a)
	}
	if rec.InFlight && !last.InFlight() {
		noteOperationEnded(a, last)
	}
	if last.Full() && last.Succeeded() && !last.SkipsHooks() {
		noteHooks(a, last)
	}
}

// noteHiddenRollback lets one stand that another operation has replaced before it was seen to end.
func noteHiddenRollback(a *model.App) {
	attempt := a.Record.Attempt
	if attempt == nil || attempt.Action != record.RollBack {
		return
	}
	hidden := hiddenSync(a)
	if attempt.At(record.Syncing) || attempt.At(record.Starting) && hidden.Initiator() == argoapi.Username {
		rollback.Stand(a, attempt.Revisions)
	}
}

func noteAutoSynced(a *model.App) {
	if last := a.Live.LastOperation(); last != nil && !last.Resync() && !last.Prune() {
		a.Record.MatchAutoSync(last.Revisions())
	}
}

func noteHooks(a *model.App, last *argoapi.OperationState) {
	var ranAt []string
	if a.Live.Hooks() != nil {
		ranAt = last.Revisions()
	}
	a.Record.RunHooks(ranAt)
}

func noteOperationBegan(a *model.App, last *argoapi.OperationState) {
	rec := a.Record
	if last != nil {
		rec.BeginOperation()
	} else {
		rec.EndOperation()
	}
	// One that is starting may have had its operation, unseen.
	mayHaveSynced := rec.Attempt.At(record.Starting) || rec.Attempt.At(record.Syncing)
	if rec.Attempt.At(record.Syncing) {
		// Its operation was replaced before it was seen to end.
		attempts.Enter(a, record.Starting)
	}
	target := record.Target{Revisions: last.Revisions(), Spec: a.Spec}
	nothingNew := !last.Full() && target.Equal(a.Record.Released()) && a.Holds(target)
	switch {
	case last.AfterRollback() && last.Prune() && rec.Undo != nil:
		rec.BeginPruneOfUndo()
	case last == nil || last.DryRun() || last.Prune():
	case last.Heal():
		attempts.Count(a)
	case a.OwnSync() != nil:
		noteOwnSyncBegan(a, last)
	case !nothingNew:
		noteOutOfBandSync(a, last)
		if mayHaveSynced && last.Full() {
			yieldUndoTo(a, last)
		}
	}
}

func noteOwnSyncBegan(a *model.App, last *argoapi.OperationState) {
	rec := a.Record
	target := record.Target{Revisions: last.Revisions(), Spec: last.Spec()}
	if expected := rec.Attempt.At(record.Starting) && rec.Attempt.Equal(target); !expected {
		adopt(a, last, target)
	}
	attempts.Enter(a, record.Syncing)
	if last.Rollback() {
		return
	}
	rec.BeginSync(last.HealthBefore(), last.DefersPrune())
	noteAgainst(a)
}

// adopt follows a sync whose start was never stored.
func adopt(a *model.App, last *argoapi.OperationState, target record.Target) {
	w := a.World
	attempt := record.Attempt{Target: target, Action: record.Sync, After: a.Place.AfterHash, Ungated: last.SkipsHooks()}
	if last.Rollback() {
		attempt.Action = record.RollBack
	}
	uid, run, _ := model.ParseRunID(last.Run())
	if uid == string(w.Snapshot.AppGraph.UID) && last.Release() != 0 {
		attempt.Release = last.Release()
	} else {
		a.Record.TakeNoneBefore(w.Newest())
	}
	if part := w.Run(run).Part(a.ID); part != nil && part.Result() == "" && part.Tasks[part.Find(record.Step)].Verdict.Result == "" && part.HasGatesAfter(attempt) {
		attempt.Run = run
	}
	a.Record.BeginAttempt(&attempt)
}

// noteAgainst clears the resync that the app owes, unless a dependency was synced later while the controller was away.
func noteAgainst(a *model.App) {
	own := a.Live.LastOperation()
	syncedLater := func(id string) bool {
		dependency := a.World.Nodes[id]
		if dependency == nil || dependency.Live == nil || own == nil || own.StartedAt == nil {
			return false
		}
		theirs := dependency.Live.LastOperation()
		if !theirs.Full() || theirs.FinishedAt == nil {
			return false
		}
		// Times are in whole seconds, and only our own sync in order is known to have waited.
		hasWaited := a.OwnSync() != nil && (a.Record.Attempt == nil || a.Record.Attempt.IsOrdered())
		return theirs.FinishedAt.After(own.StartedAt.Time) || theirs.FinishedAt.Equal(own.StartedAt) && !hasWaited
	}
	if !slices.ContainsFunc(a.Node.Needs, syncedLater) {
		a.Record.FollowSyncs(a.World.Status.Syncs)
	}
}

func noteOperationEnded(a *model.App, last *argoapi.OperationState) {
	rec := a.Record
	rec.EndOperation()
	switch {
	case !last.Full() || last.RefusedRollback():
	case last.Rollback():
		rollback.EndSync(a, last)
	case !last.Succeeded():
	case a.OwnSync() == nil || rec.Attempt != nil && rec.Attempt.NoOp:
		rec.SucceedSync()
	default:
		rec.SucceedSync()
		countSync(a)
	}
	noteApplied(a, last)
}

// noteApplied keeps the target of a full sync that has succeeded, as the next operation hides it.
func noteApplied(a *model.App, last *argoapi.OperationState) {
	if isKnown := last.Ours() || a.Live.Targets(last.Revisions()); last.Full() && last.Succeeded() && isKnown {
		a.Record.ApplyTarget(record.Target{Revisions: last.AppliedRevisions(), Spec: cmp.Or(last.Spec(), a.Spec)})
	}
}

// countSync makes the app's depends-on dependents owe a resync.
func countSync(a *model.App) {
	a.World.Status.Syncs++
	a.Record.CountSync(a.World.Status.Syncs)
}

// noteFailedSync is for one that no attempt has started.
func noteFailedSync(a *model.App, beforeOurTime bool) {
	if failure := a.Record.Failure; failure != nil && failure.Final {
		// A failure that is retried must not take the place of a stop or a verdict.
		return
	}
	last := a.Live.LastOperation()
	target := record.Target{Revisions: last.Revisions(), Spec: a.Spec}
	wasTried := beforeOurTime || !attempts.IsWorthRepeating(a)
	attempts.FailAt(a, target, v1alpha1.Failure{Message: "failed to sync: " + last.Cause(), Tried: wasTried})
}

func noteAppliedRules(w *model.World) {
	if a := w.Manager(); a != nil && a.OwnResource() != nil {
		if last := a.Live.LastOperation(); last.AppliesOnly(a.OwnResource().ResourceRef) && last.Succeeded() {
			w.Ledger.RulesFrom = last.Revisions()
		}
	}
}

// followDeparting keeps up with what the app runs. A sync that it had under way may end, and nothing comes after that.
func followDeparting(a *model.App) {
	revisions.TakeNotes(a)
	revisions.RecallReleasedSpec(a)
	noteOperation(a)
	forgiveExpiredJobs(a)
	if isStillSyncing := a.Record.Attempt.At(record.Syncing) && a.Record.InFlight; !isStillSyncing {
		a.Record.DropAttempt()
	}
	if a.HasChange() {
		a.Record.SeeChange(a.World.Now)
	}
}
