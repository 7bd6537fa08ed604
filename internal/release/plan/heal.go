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
	attempt := a.Record.Attempt
	target, resources := toRestore(a)
	aboutToSync := attempt != nil && attempt.Stage >= record.Starting && attempt.Stage <= record.Verifying || a.Granted() != nil || a.Record.Asked != nil
	if !target.Known() || aboutToSync || a.Record.OutOfBand || a.Live.LastOperation().InFlight() || a.WithSpec(target.Spec) == nil {
		return Heal{}
	}
	switch block := g.Check(a, guard.Operation{Kind: guard.Heal}); {
	case block.Blocks():
		return Heal{Wake: block.Until}
	case a.BackoffEnds().After(a.World.Now):
		return Heal{Wake: a.BackoffEnds()}
	case !a.Refreshed():
		return Heal{NeedsRefresh: true}
	}
	return Heal{Target: target, Resources: resources}
}

// toRestore also has an app apply what it has inherited and Argo CD shows as Synced, as the old owner keeps that until then.
func toRestore(a *model.App) (record.Target, []argoapi.ResourceRef) {
	if target := drifted(a); target.Known() {
		changed, _ := a.Live.Differing()
		return target, changed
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

// drifted returns what the app should be healed to, if it has drifted.
func drifted(a *model.App) record.Target {
	rec, compared := a.Record, a.Compared()
	if !a.Live.Differs(false) || !autoSyncWouldRestore(a) || a.Accepts().OutOfSync || rec.SyncOwed || a.SyncedByOthers() {
		return record.Target{}
	}
	if changed, _ := a.Live.Differing(); changed == nil {
		return record.Target{}
	}
	wasSeenReady := rec.Attempt.Begun() && rec.Attempt.Equal(compared)
	failedAfterItsSync := rec.Failure != nil && rec.Unverified && rec.Failure.Tried && a.HasTried(compared)
	switch {
	case !rec.Unverified && (!a.HasChange() || rec.Drift.HealOwed):
		return a.Record.Released()
	case wasSeenReady || failedAfterItsSync:
		return compared
	}
	return record.Target{}
}
