package observe

import (
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// isUnchanged reports that what Argo CD last compared makes no difference to a sound app.
// Having once differed, it may have been made the same by other means than a sync.
func isUnchanged(a *model.App) bool {
	compared := a.Compared()
	return a.Record.IsSound() && compared.Known() && a.Record.DiffersFrom == 0 && a.Fresh() && !a.NeedsOwnSync(compared) && a.UnappliedBy() == nil
}

// hasPassedCompared looks only at the newest release, as earlier ones may have been skipped.
func hasPassedCompared(a *model.App) bool {
	return a.Record.IsSound() && hasPassed(a, a.Compared())
}

// hasPassed reports the target of the newest release that the app has passed, if it has had nothing since.
// That may be older than what it is released with, which follows Argo CD past commits that no release has.
func hasPassed(a *model.App, target record.Target) bool {
	release := a.Record.Passed.Newest()
	return release >= a.Record.Deployed && a.TargetAt(release).Equal(target)
}

// noteComparison passes the releases that make no difference, and notes the first that makes one.
func noteComparison(a *model.App) {
	rec, compared := a.Record, a.Compared()
	switch isAttempted := rec.Attempt != nil && rec.Attempt.Equal(compared); {
	case !a.HasChange():
		rec.SeeNoChange()
	case !compared.Known() || isAttempted || rec.DiffersFrom != 0 || hasPassedCompared(a):
	case a.Live.DeletionTimestamp != nil:
		// It differs as its resources go.
	case a.NeedsOwnSync(compared):
		rec.SeeDifference(a.FirstReleaseWith(compared.Revisions))
	}
	if a.HasChange() {
		rec.SeeChange(a.World.Now)
	}
	noteLasting(a)
	if !a.Record.IsSound() {
		return
	}
	unchanged := a.HasChange() && isUnchanged(a)
	for _, release := range a.World.Ledger.Live {
		awaited := rec.Attempt != nil && release >= rec.Attempt.Release || rec.Asked != nil && release >= rec.Asked.Release
		if awaited || release < rec.Deployed || rec.Passed.Has(release) {
			continue
		}
		if target := a.TargetAt(release); target.Equal(a.Record.Released()) || hasPassed(a, target) || unchanged && target.Equal(compared) {
			attempts.PassRelease(a, release)
		}
	}
}
