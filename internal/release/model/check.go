package model

import (
	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/appsync"
)

// ReadyCheck is the wait for the app to be Ready with its attempt's target.
func (a *App) ReadyCheck() appsync.Check {
	attempt, policy := a.Record.Attempt, a.Node.Policy
	check := appsync.Check{
		App:      a.Live,
		Goal:     appsync.Goal{Revisions: attempt.Revisions, IsBehind: !attempt.Equal(a.Compared()), ByOthers: a.SyncedByOthers(), SyncFailed: a.HasFailedSync()},
		Policy:   appsync.Policy{Accept: a.Accepts(), Grace: policy.Grace.Or(v1alpha1.DefaultGrace), Settle: policy.Settle.Or(0)},
		NotReady: a.NotReadyWithTarget(),
		Now:      a.World.Now,
	}
	if a.Refreshed() {
		check.Refreshed = appsync.Span{Asked: a.Notes.Answered.At, Ended: a.Notes.Answered.Ended}
	}
	return check
}
