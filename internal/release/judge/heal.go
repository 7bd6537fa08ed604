package judge

import (
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
)

// Heal is what self-heal wants of one app.
type Heal struct {
	// Target is unknown where the app is not to be healed now.
	Target    model.Target
	Resources []argoapi.ResourceRef
	// NeedsRefresh means that its status may be from before its last operation.
	NeedsRefresh bool
	Wake         time.Time
}

// JudgeHeal restores what is deployed, as auto-sync would were we not standing in for it.
func JudgeHeal(a *model.App) Heal {
	attempt := a.Record.Attempt
	target, resources := toRestore(a)
	aboutToSync := attempt != nil && attempt.Stage >= model.Starting && attempt.Stage <= model.Verifying || a.Granted() != nil || a.Record.Asked != nil
	if !target.Known() || aboutToSync || a.Record.OffTarget || a.Live.LastOperation().InFlight() || a.WithSpec(target.Spec) == nil {
		return Heal{}
	}
	switch obstacle := obstacleTo(a, intent{heals: true}, counts{}); {
	case obstacle.Why != "":
		return Heal{Wake: obstacle.Until}
	case a.BackoffEnds().After(a.World.Now):
		return Heal{Wake: a.BackoffEnds()}
	case !a.Refreshed():
		return Heal{NeedsRefresh: true}
	}
	return Heal{Target: target, Resources: resources}
}

// toRestore also has an app apply what it has inherited and Argo CD shows as Synced, as the old owner keeps that until then.
func toRestore(a *model.App) (model.Target, []argoapi.ResourceRef) {
	if target := drifted(a); target.Known() {
		changed, _ := a.Live.Differing()
		return target, changed
	}
	if inherited := a.Inherited(); inherited != nil && a.AtRest() && !a.SyncedByOthers() {
		return a.Released(), inherited
	}
	return model.Target{}, nil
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
func drifted(a *model.App) model.Target {
	record, compared := a.Record, a.Compared()
	if !a.Live.Differs(false) || !autoSyncWouldRestore(a) || a.Accepts().OutOfSync || record.SyncOwed || a.SyncedByOthers() {
		return model.Target{}
	}
	if changed, _ := a.Live.Differing(); changed == nil {
		return model.Target{}
	}
	wasSeenReady := record.Attempt.Begun() && record.Attempt.Equal(compared)
	failedAfterItsSync := record.Failure != nil && record.Unverified && record.Failure.Tried && record.Failure.Target == a.TryOf(compared)
	switch {
	case !record.Unverified && (!a.HasChange() || record.Drift.HealOwed):
		return a.Released()
	case wasSeenReady || failedAfterItsSync:
		return compared
	}
	return model.Target{}
}
