package attempts

import (
	"slices"

	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Pass ends an attempt that has been through all its stages.
func Pass(a *model.App) {
	if a.IsRing() {
		passRing(a.Ring)
		return
	}
	rec, attempt, w := a.Record, a.Record.Attempt, a.World
	syncedByOthers := !slices.Equal(rec.Revisions, attempt.Revisions) && a.Live.SyncedTo(attempt.Revisions)
	hasChanged := (attempt.Action == record.Sync || syncedByOthers) && !attempt.NoOp
	if hasChanged {
		released := model.Released{App: a.ID, Revisions: attempt.Revisions}
		if rec.PendingSince != nil {
			released.LeadTime = w.Now.Sub(rec.PendingSince.Time)
		}
		w.Released = append(w.Released, released)
	}
	rec.KeepPast()
	Release(a, attempt.Target)
	rec.PassAttempt(hasChanged)
	if !a.NeedsOwnSync(a.Compared()) {
		rec.SeeDifference(0)
	}
	// A hotfix or an adopted sync may have had another spec than the release turns out to have.
	if version := a.SpecAt(attempt.Release); version != nil && version.Hash == attempt.Spec {
		PassRelease(a, attempt.Release)
	}
}

// Release moves the app's record to a target.
func Release(a *model.App, target record.Target) {
	var lastSynced []string
	if last := a.Live.LastOperation(); last.Succeeded() && last.Full() {
		lastSynced = last.Revisions()
	}
	a.Record.ReleaseWith(target, lastSynced)
	a.Record.TakeStock(a.StatelessAt(target))
}

// PassRelease lets a later release count for those that the app has skipped, unless it has gates.
func PassRelease(a *model.App, release int64) {
	a.Record.PassRelease(release, a.World.Ledger.Live, !model.HasGates(a.Node))
}

func passRing(ring *model.Ring) {
	attempt := ring.Record.Attempt
	if attempt.Action == record.Sync {
		ring.World.Released = append(ring.World.Released, model.Released{App: ring.ID, Revisions: attempt.Revisions})
	}
	ring.Record.PassRingAttempt()
	PassRingRelease(ring, attempt.Release)
}

// PassRingRelease promotes the release to the clusters that were passed over only if no gate could have kept it from them.
func PassRingRelease(ring *model.Ring, release int64) {
	PassRelease(ring.App, release)
	if len(ring.Layout.Before) == 0 {
		ring.Record.TakeNoneBefore(release)
	}
	ring.Record.Stabilize(release)
}
