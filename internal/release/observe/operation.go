package observe

import (
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// noteOperation accounts for each operation once, whoever started it. Argo CD keeps only the last, so all that matters of one goes into the record.
func noteOperation(a *model.App) {
	rec, last := a.Record, a.Live.LastOperation()
	if rec.Operation != a.Operation && !last.Is(rec.Operation) {
		noteHiddenRollback(a)
		noteHiddenSync(a)
		noteOperationBegan(a, last)
	}
	rec.Operation, rec.Deployments = a.Operation, a.Live.Deployments()
	if rec.InFlight && rec.OutOfBand && last.Full() {
		followOutOfBandSync(a, last)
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
	if attempt == nil || attempt.Action != record.RollBack || a.IsUndoing() {
		return
	}
	hidden := hiddenSync(a)
	if attempt.At(record.Syncing) || attempt.At(record.Starting) && hidden.Initiator() == argoapi.Username {
		noteRollback(a, attempt.Revisions)
	}
}

func noteAutoSynced(a *model.App) {
	if last := a.Live.LastOperation(); last != nil && !last.Resync() && !last.Prune() {
		a.Record.AutoSyncedAt = argoapi.Hash(last.Revisions()...)
	}
}

func noteHooks(a *model.App, last *argoapi.OperationState) {
	a.Record.HooksRanAt = nil
	if a.Live.Hooks() != nil {
		a.Record.HooksRanAt = last.Revisions()
	}
}

func noteOperationBegan(a *model.App, last *argoapi.OperationState) {
	rec := a.Record
	rec.InFlight = last != nil
	wasSyncing := rec.Attempt.At(record.Syncing)
	if wasSyncing {
		// Its operation was replaced before it was seen to end.
		enter(a, record.Starting)
	}
	target := record.Target{Revisions: last.Revisions(), Spec: a.Spec}
	nothingNew := !last.Full() && target.Equal(a.Released()) && a.Holds(target)
	switch {
	case last.AfterRollback() && rec.Undo != nil:
		rec.Undo.Added = nil
	case last == nil || last.DryRun() || last.Prune():
	case last.Heal():
		rec.Drift.HealOwed = false
		countAttempt(a)
	case a.OwnSync() != nil:
		noteOwnSyncBegan(a, last)
	case !nothingNew:
		noteOutOfBandSync(a, last)
		if wasSyncing && last.Full() {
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
	enter(a, record.Syncing)
	if last.Rollback() {
		return
	}
	release := rec.Attempt.Release
	rec.PruneAsked = last.DefersPrune() && rec.Attempt.Asked
	rec.HealthBefore = a.Live.Status.Health.Status
	rec.Unverified, rec.SyncOwed, rec.PruneOwed = true, true, last.DefersPrune()
	rec.Deployed, rec.Passed = max(rec.Deployed, release), rec.Passed.Below(release)
	rec.DiffersFrom, rec.OutOfBand, rec.Applied = 0, false, record.Target{}
	clearFailure(a)
	keepOffers(a, func(offer v1alpha1.Offer) bool { return offer.Release > release })
	noteAgainst(a)
}

// adopt follows a sync whose start was never stored.
func adopt(a *model.App, last *argoapi.OperationState, target record.Target) {
	w := a.World
	attempt := &record.Attempt{Target: target, Action: record.Sync, After: a.Place.AfterHash, Ungated: last.SkipsHooks()}
	if last.Rollback() {
		attempt.Action = record.RollBack
	}
	uid, run, _ := model.ParseRunID(last.Run())
	if uid == string(w.Snapshot.AppGraph.UID) && last.Release() != 0 {
		attempt.Release = last.Release()
	} else {
		a.Record.Deployed = max(a.Record.Deployed, w.Newest())
	}
	if part := w.Run(run).Part(a.ID); part != nil && !part.Step().Ended() && model.ShowsGatesAfter(part, attempt) {
		attempt.Run = run
	}
	a.Record.Attempt, a.Record.Asked = attempt, nil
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
		return theirs.Full() && theirs.FinishedAt != nil && theirs.FinishedAt.After(own.StartedAt.Time)
	}
	if !slices.ContainsFunc(a.Node.Needs, syncedLater) {
		a.Record.Against = a.World.Status.Syncs
	}
}

func noteOperationEnded(a *model.App, last *argoapi.OperationState) {
	rec := a.Record
	rec.InFlight = false
	switch {
	case !last.Full() || last.RefusedRollback():
	case last.Rollback() && a.IsUndoing() && rec.Undo.Equal(record.Target{Revisions: last.Revisions(), Spec: last.Spec()}):
		noteUndoApplied(a, last)
	case last.Rollback():
		noteRollback(a, last.Revisions())
	case !last.Succeeded():
	case a.OwnSync() == nil || rec.Attempt != nil && rec.Attempt.NoOp:
		rec.SyncOwed = false
	default:
		rec.SyncOwed = false
		countSync(a)
	}
	if last.Full() && a.Live.SyncedTo(last.Revisions()) {
		noteApplied(a, last.Revisions())
	}
}

func noteApplied(a *model.App, revisions []string) {
	rec := a.Record
	rec.Applied, rec.LastSynced = record.Target{Revisions: revisions, Spec: a.Spec}, ""
	if !slices.Equal(revisions, rec.Revisions) {
		rec.LastSynced = argoapi.Short(revisions)
	}
}

// countSync makes the app's depends-on dependents owe a resync.
func countSync(a *model.App) {
	a.World.Status.Syncs++
	a.Record.Sync = a.World.Status.Syncs
}

func noteRollback(a *model.App, revisions []string) {
	rec := a.Record
	rec.RolledBack, rec.Unverified, rec.OutOfBand, rec.Failure, rec.Passed = true, true, false, nil, nil
	rec.Revisions, rec.LastSynced, rec.Spec, rec.Against = revisions, "", "", a.World.Status.Syncs
	rec.Applied, rec.Undo, rec.Rollback = record.Target{}, nil, ""
	// Its revision may be of any release, so once resumed it takes none that is older.
	rec.Deployed = max(rec.Deployed, a.World.Newest())
	keepOffers(a, func(v1alpha1.Offer) bool { return false })
	a.World.Urgent = true
}

// noteFailedSync is for one that no attempt has started.
func noteFailedSync(a *model.App, beforeOurTime bool) {
	last := a.Live.LastOperation()
	target := record.Target{Revisions: last.Revisions(), Spec: a.Spec}
	a.Record.LostCluster = a.Cluster != nil && last.LostItsCluster()
	wasTried := !a.Record.LostCluster && (beforeOurTime || !worthRepeating(a))
	noteFailure(a, target, v1alpha1.Failure{Message: "failed to sync: " + last.Cause(), Tried: wasTried})
}
