package model

import (
	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/appsync"
	"github.com/syncdag/syncdag/internal/release/record"
)

// ReadyCheck is the wait for the app to be Ready with its attempt's target.
func (a *App) ReadyCheck() appsync.Check {
	attempt := a.Record.Attempt
	check := appsync.Check{
		App:         a.Live,
		Goal:        a.GoalOf(attempt.Target),
		Policy:      a.WaitPolicy(),
		NotReady:    a.NotReadyWithTarget(),
		Comparisons: a.Notes.Comparisons,
		CanProbe:    a.CanBeProbed() && attempt.Equal(a.Running()),
		Probe:       a.Probe(),
		Now:         a.World.Now,
	}
	check.SyncFailed = a.HasFailedSync()
	if a.Refreshed() {
		check.Refreshed = appsync.Span{Asked: a.Notes.Answered.At, Ended: a.Notes.Answered.Ended}
	}
	return check
}

// GoalOf describes a target to package appsync.
func (a *App) GoalOf(target record.Target) appsync.Goal {
	return appsync.Goal{Revisions: target.Revisions, IsBehind: !target.Equal(a.Compared()), ByOthers: a.SyncedByOthers()}
}

// WaitPolicy is that part of the app's policy.
func (a *App) WaitPolicy() appsync.Policy {
	policy := a.Node.Policy
	return appsync.Policy{Accept: a.Accepts(), Grace: policy.Grace.Or(v1alpha1.DefaultGrace), Settle: policy.Settle.Or(0)}
}
