package model

import (
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/appsync"
	"github.com/syncdag/syncdag/internal/argoapi"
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
	goal := appsync.Goal{Revisions: target.Revisions, IsBehind: !target.Equal(a.Compared()), ByOthers: a.SyncedByOthers(), Lasting: a.Record.Lasting}
	goal.ByArgoCD = goal.ByOthers
	if a.isFirstDeployment() {
		goal.Lasting, _ = a.Live.Differing()
	}
	return goal
}

// WaitPolicy is that part of the app's policy.
func (a *App) WaitPolicy() appsync.Policy {
	policy := a.Node.Policy
	return appsync.Policy{Accept: a.Accepts(), Grace: policy.Grace.Or(v1alpha1.DefaultGrace), Settle: policy.Settle.Or(0)}
}

// StaysPaused reports an attempt that has long waited for a suspended resource. A Rollout's pause may end by itself, and so has longer.
func (a *App) StaysPaused() bool {
	attempt := a.Record.Attempt
	if !attempt.Begun() || a.Gate() != nil || a.Live.Status.Health.Status != argoapi.Suspended || a.Accepts().Suspended {
		return false
	}
	patience := a.WaitPolicy().Grace
	if slices.ContainsFunc(a.Live.Status.Resources, func(r argoapi.Resource) bool { return r.Kind == "Rollout" }) {
		patience = a.Timeout()
	}
	return a.World.Now.Sub(attempt.Since) >= patience
}
