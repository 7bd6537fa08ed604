package model

import (
	"strconv"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/record"
)

// HasNewTry reports whether a failed app has something else to try than what failed.
func (a *App) HasNewTry() bool {
	failure := a.Record.Failure
	if a.Follows != "" || a.Granted() != nil || a.Record.Asked != nil || !a.Current {
		return true
	}
	if a.HasTried(a.Compared()) {
		return false
	}
	return !failure.Final || a.World.Newest() > failure.Release || a.ReleasesWith(a.Compared()) == nil
}

const (
	firstBackoff = 5 * time.Second
	// MaxBackoff is the longest pause between self-heals, and between attempts that nobody asked for.
	MaxBackoff = 10 * time.Minute
)

// BackoffEnds is when a failed attempt or a self-heal may be repeated.
func (a *App) BackoffEnds() time.Time {
	if a.Record.AttemptedAt == nil {
		return a.World.Now
	}
	return a.Record.AttemptedAt.Add(min(firstBackoff<<min(max(a.Record.Attempts-1, 0), 10), MaxBackoff))
}

// PeriodicPause is the one that retryAfter sets after the app's failures in a row, or 0.
func (a *App) PeriodicPause() time.Duration {
	const maxDoublings = 4
	return a.Node.Policy.RetryAfter.Or(0) << min(max(a.Record.Attempts-1, 0), maxDoublings)
}

// RetryAt is when a failure is tried again with nothing having changed. It is zero for never.
func (a *App) RetryAt() time.Time {
	failure, pause := a.Record.Failure, a.PeriodicPause()
	hasMended := !a.Record.SyncOwed && a.NotReady() == ""
	switch {
	case failure.Final:
		return time.Time{}
	case !failure.Tried || hasMended:
		return a.BackoffEnds()
	case pause == 0:
		return time.Time{}
	case a.Record.AttemptedAt == nil:
		return a.World.Now
	}
	return a.Record.AttemptedAt.Add(pause)
}

// RetryIsDue reports whether RetryAt has come.
func (a *App) RetryIsDue() bool {
	at := a.RetryAt()
	return !at.IsZero() && !at.After(a.World.Now)
}

// StaysFailed reports an app that has failed, and has nothing to try now.
func (a *App) StaysFailed() bool {
	return a.Record.Failure != nil && a.Record.Attempt == nil && !a.HasNewTry() && !a.RetryIsDue()
}

// HasTried reports whether an attempt at a target would only repeat the app's failure.
func (a *App) HasTried(target record.Target) bool {
	failure := a.Record.Failure
	return failure.Target == a.TryOf(target, failure.Stopped) || a.wouldOnlyWaitAgain()
}

// wouldOnlyWaitAgain reports an app that is still unwell, and to which the commits since its failure make no difference.
func (a *App) wouldOnlyWaitAgain() bool {
	failure, compared := a.Record.Failure, a.Compared()
	isUntouched := compared.Known() && !a.Holds(compared) && !a.NeedsSync(compared)
	return failure.Tried && !failure.Final && isUntouched && a.NotReady() != ""
}

// TryOf identifies what an attempt at a target tries. A dependency's sync may mend a failure, but takes back no stop.
func (a *App) TryOf(target record.Target, wasStopped bool) string {
	if wasStopped {
		return argoapi.Hash(append([]string{target.Spec}, target.Revisions...)...)
	}
	var newestSync int64
	for _, id := range a.Node.Needs {
		if dependency := a.World.Nodes[id]; dependency != nil && dependency.Record != nil {
			newestSync = max(newestSync, dependency.Record.Sync)
		}
	}
	return argoapi.Hash(append([]string{target.Spec, strconv.FormatInt(newestSync, 10)}, target.Revisions...)...)
}
