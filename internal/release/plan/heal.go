package plan

import (
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Heal is what self-heal wants of one app.
type Heal struct {
	// Target is unknown where the app is not to be healed now.
	Target    record.Target
	Resources []argoapi.ResourceRef
	// NeedsRefresh means that its status may be from before its last operation.
	NeedsRefresh bool
	Wake         time.Time
}

// JudgeHeal restores what is deployed, as auto-sync would were we not standing in for it.
func JudgeHeal(a *model.App, g guard.Guard) Heal {
	target, resources := toRestore(a)
	if !target.Known() || isAboutToSync(a) && !mayHealInCheck(a) || a.Record.OutOfBand || a.Live.IsOperating() || a.IsUndoing() || a.WithSpec(target.Spec) == nil {
		return Heal{}
	}
	switch block := g.Check(a, guard.Operation{Kind: guard.Heal}); {
	case block.Blocks():
		return Heal{Wake: block.Until}
	case healsFrom(a).After(a.World.Now):
		return Heal{Wake: healsFrom(a)}
	case !a.Refreshed() && !a.IsBehind():
		return Heal{NeedsRefresh: true}
	}
	return Heal{Target: target, Resources: resources}
}

// isAboutToSync holds from the last gate before a sync until the app has been seen Ready, unless that sync is kept waiting.
func isAboutToSync(a *model.App) bool {
	attempt := a.Record.Attempt
	if attempt.At(record.Starting) {
		return a.World.Now.Before(KeptWaitingAt(a))
	}
	return attempt.At(record.Syncing) || attempt.At(record.Verifying)
}

// KeptWaitingAt is when self-heal stops counting on a sync that has yet to start. It may wait for days, as for a dependency's gate.
func KeptWaitingAt(a *model.App) time.Time {
	const longestStart = 30 * time.Second
	return a.Record.Attempt.Since.Add(longestStart)
}

// mayHealInCheck reports a difference that would fail the sync before it. That may be drift, so it is healed once first.
func mayHealInCheck(a *model.App) bool {
	attempt, last := a.Record.Attempt, a.Live.LastOperation()
	followsItsSync := attempt.At(record.Verifying) && attempt.Action == record.Sync && last.Full() && last.FinishedAt != nil
	return followsItsSync && !a.MayDiffer() && !a.Live.DiffersInJobs()
}

// healsFrom leaves half of the grace to Argo CD's cache, which may lag behind a sync.
func healsFrom(a *model.App) time.Time {
	if mayHealInCheck(a) {
		return a.Live.LastOperation().FinishedAt.Add(a.WaitPolicy().Grace / 2)
	}
	return a.BackoffEnds()
}

// toRestore also has an app apply what it has inherited and Argo CD shows as Synced, as the old owner keeps that until then.
func toRestore(a *model.App) (record.Target, []argoapi.ResourceRef) {
	if drifted := Drifted(a); drifted != nil {
		return a.Running(), drifted
	}
	if inherited := a.Inherited(); inherited != nil && a.AtRest() && !a.SyncedByOthers() {
		return a.Record.Released(), inherited
	}
	return record.Target{}, nil
}

// autoSyncWouldRestore is also true with no selfHeal, once for each revision that has yet to be synced.
func autoSyncWouldRestore(a *model.App) bool {
	if a.Live.Automated().SelfHeal {
		return true
	}
	syncedAt := a.Record.AutoSyncedAt
	return a.Live.HasAutomated() && !a.Live.WatchesPaths() && a.AtRest() && syncedAt != "" && syncedAt != argoapi.Hash(a.Record.Revisions...)
}

// Drifted returns the resources that self-heal is to restore. The status tells them only for an app that is not behind.
func Drifted(a *model.App) []argoapi.ResourceRef {
	if !a.Running().Known() || !autoSyncWouldRestore(a) || a.SyncedByOthers() {
		return nil
	}
	if a.IsBehind() || a.Accepts().OutOfSync {
		return driftedByProbe(a)
	}

	awaitsCheck := a.Record.Unverified && a.Record.Failure == nil && !a.Record.RolledBack && !a.Record.Attempt.Begun()
	if awaitsCheck && a.Live.DiffersInJobs() {
		// One that has gone may have completed.
		return nil
	}
	changed, _ := a.Live.Differing()
	return changed
}

func driftedByProbe(a *model.App) []argoapi.ResourceRef {
	probe := a.Probe()
	if probe == nil {
		return nil
	}
	missing, edited := probe.Drift()
	if a.Accepts().OutOfSync {
		return missing
	}
	return append(missing, edited...)
}
