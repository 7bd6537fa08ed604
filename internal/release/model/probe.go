package model

import (
	"cmp"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Answer is what a probe tells of an app's cluster.
type Answer int

// The answers.
const (
	Unanswered Answer = iota
	Reached
	// Unreached means that the probe has failed, while the app's source renders.
	Unreached
)

// Running is what the app is known to have had all of, and so may be healed to. It is unknown from the start of a sync until that has succeeded.
func (a *App) Running() record.Target {
	switch rec := a.Record; {
	case rec.SyncOwed || rec.OutOfBand || rec.Attempt.At(record.Syncing):
		return record.Target{}
	case rec.Attempt.Begun() && rec.Attempt.Action != record.RollBack:
		return rec.Attempt.Target
	case rec.Unverified || rec.RolledBack || !rec.Released().Known():
		return rec.Applied
	}
	return a.Record.Released()
}

// IsBehind reports that Argo CD's status is about something else than the app runs, and so hides its drift.
func (a *App) IsBehind() bool { return a.Running().Known() && !a.Running().Equal(a.Compared()) }

// ProbeTarget is what the app runs or, after a sync that has failed, what it was last released with.
// Argo CD's notifications would announce any other revision.
func (a *App) ProbeTarget() record.Target {
	if running := a.Running(); running.Known() {
		return running
	}
	if syncedByHand := a.Record.Applied; syncedByHand.Known() {
		return syncedByHand
	}
	if last := a.Live.LastOperation(); last.Full() && last.Succeeded() && !last.Ours() {
		// That sync had another spec than the app has now, so what it applied is not known.
		return record.Target{}
	}
	return a.Record.Released()
}

// CanBeProbed reports whether a dry run can be pinned to the app's ProbeTarget.
func (a *App) CanBeProbed() bool { return a.takesProbes() && a.WithSpec(a.ProbeTarget().Spec) != nil }

// takesProbes is false for an app that others sync, as auto-sync would take a probe for its own attempt.
func (a *App) takesProbes() bool {
	return a.Live != nil && !a.SyncedByOthers() && a.Live.IsSafeToProbe() && !a.Live.NeverSynced() && a.ProbeTarget().Known()
}

// HasOutgrownProbes reports an app whose spec has since changed in a way that no operation can leave out, such as its destination.
// Nothing can then vouch for what it runs.
func (a *App) HasOutgrownProbes() bool { return a.takesProbes() && !a.CanBeProbed() }

// HasLostSelfHeal reports an app that no heal could restore without applying a change that waits.
func (a *App) HasLostSelfHeal() bool {
	isRenamed := a.Live.NeverSynced() && a.Record.Released().Known() && !a.isHealedByPredecessor()
	return a.Live.Automated().SelfHeal && !a.SyncedByOthers() && (isRenamed || a.HasOutgrownProbes())
}

// Probe returns the app's newest operation if that is a probe of its ProbeTarget, or nil.
func (a *App) Probe() *argoapi.Probe {
	target := a.ProbeTarget()
	return a.Live.ProbeOf(target.Revisions, target.Spec)
}

// ProbeSince is Probe for one that was asked for no earlier than a moment.
func (a *App) ProbeSince(moment time.Time) *argoapi.Probe {
	if probe := a.Probe(); probe != nil && !probe.Asked.Before(moment) {
		return probe
	}
	return nil
}

// Probed is the answer of ProbeSince. A later operation takes it away.
func (a *App) Probed(since time.Time) Answer {
	switch probe := a.ProbeSince(since); {
	case probe == nil || probe.InFlight():
		return Unanswered
	case probe.Succeeded():
		return Reached
	case probe.CouldNotRender():
		return Unanswered
	}
	return Unreached
}

// WantProbe has the app probed at a moment, unless it has been since then. One that has told nothing of the cluster is repeated.
func (a *App) WantProbe(since time.Time) {
	const repeatAfter = 5 * time.Second
	switch probe := a.ProbeSince(since); {
	case probe == nil:
		a.ProbeAt = Earliest(a.ProbeAt, cmp.Or(since, a.World.Now))
	case probe.CouldNotRender():
		a.ProbeAt = Earliest(a.ProbeAt, probe.Asked.Add(repeatAfter))
	}
}
