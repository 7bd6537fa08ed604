package plan

import (
	"slices"
	"time"

	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

const (
	// maxProbes is how many may be under way for verdicts, unless rings update more clusters than that.
	// Those for self-heal start only while fewer than maxRoutineProbes are, of either kind.
	// Argo CD has ten workers for operations by default, and a cluster that hangs keeps one for a minute and a half.
	maxProbes, maxRoutineProbes = 20, 3
	// routineProbes for self-heal start in each probeWindow, in the whole graph.
	routineProbes = 10
	probeWindow   = 5 * time.Second
	// probeEvery is how often an app that is behind, and shows no sign of change, is probed.
	probeEvery = 4*time.Minute + 30*time.Second
	// firstProbeAfter spares the apps that are behind only until their turn in a release.
	firstProbeAfter = 5 * time.Second
	// probePause is the least between two of one app.
	probePause = 2 * time.Second
)

// Probes returns those of some apps that are to be probed now, and when to look again.
func Probes(w *model.World, g guard.Guard, choices Choices, free []*model.App) (probed []*model.App, wake time.Time) {
	budget := budgetOf(w)
	var forVerdicts, routine []*model.App
	for _, a := range free {
		at := model.Earliest(a.ProbeAt, routineProbeAt(a, choices[a]))
		if at.IsZero() || a.Live.IsOperating() || !a.CanBeProbed() {
			continue
		}
		switch block := g.Check(a, guard.Operation{Kind: guard.Probe}); {
		case at.After(w.Now):
			wake = model.Earliest(wake, at)
		case block.Blocks():
			wake = model.Earliest(wake, block.Until)
		case !a.ProbeAt.IsZero() && !a.ProbeAt.After(w.Now):
			forVerdicts = append(forVerdicts, a)
		default:
			routine = append(routine, a)
		}
	}
	probed = forVerdicts[:min(len(forVerdicts), max(max(maxProbes, updatingClusters(w))-budget.underWay, 0))]
	room := min(maxRoutineProbes-budget.underWay, routineProbes-budget.recent) - len(probed)
	if budget.syncIsQueued {
		room = 0
	}
	room = min(max(room, 0), len(routine))
	if room < len(routine) {
		wake = model.Earliest(wake, w.Now.Add(time.Second))
	}
	if room > 0 {
		slices.SortStableFunc(routine, func(x, y *model.App) int { return lastKnown(x).Compare(lastKnown(y)) })
	}
	return slices.Concat(probed, routine[:room]), wake
}

type probeBudget struct {
	underWay, recent int
	// syncIsQueued means that Argo CD has yet to pick up an operation which matters more.
	syncIsQueued bool
}

func budgetOf(w *model.World) (budget probeBudget) {
	for _, a := range w.Maintained() {
		probe := a.Live.LastProbe()
		if probe == nil {
			attempt := a.Record.Attempt
			budget.syncIsQueued = budget.syncIsQueued || attempt.At(record.Syncing) && a.Live.LastOperation().Pending() && w.Now.Sub(attempt.Since) < maxQueueTime
			continue
		}
		// One that a window has paused, or that Argo CD ignores, keeps no worker.
		if probe.InFlight() && w.Now.Sub(probe.Asked) < 2*time.Minute {
			budget.underWay++
		}
		if w.Now.Sub(probe.Asked) < probeWindow {
			budget.recent++
		}
	}
	return budget
}

// lastKnown puts first the apps that show a sign of drift, then those that were never probed, and then those that were probed longest ago.
func lastKnown(a *model.App) time.Time {
	switch probe := a.Probe(); {
	case probe == nil:
		return time.Time{}.Add(time.Second)
	case probe.IsOutdated():
		return time.Time{}
	default:
		return probe.Asked
	}
}

// hidesDrift reports an app that self-heals, and whose status cannot tell drift from the change that waits.
func hidesDrift(a *model.App) bool {
	return a.Live.Differs(true) && a.Live.Automated().SelfHeal && a.IsBehind() && !isAboutToSync(a)
}

// routineProbeAt is when self-heal wants the app probed, or zero.
func routineProbeAt(a *model.App, choice *Choice) time.Time {
	if !hidesDrift(a) || choice.Block.IsSetAside() && !a.Record.RolledBack {
		return time.Time{}
	}
	switch probe, pendingSince := a.Probe(), a.Record.PendingSince; {
	case probe == nil && (choice.AwaitsProbe || pendingSince == nil):
		return a.World.Now
	case probe == nil:
		return pendingSince.Add(firstProbeAfter)
	case probe.IsOutdated():
		return probe.Asked.Add(probePause)
	case a.Live.AnnouncesEveryOperation():
		return time.Time{}
	default:
		return probe.Asked.Add(probeEvery)
	}
}

// RulesOutDriftUntil keeps a gate from asking about a difference that a heal may yet remove. It is zero once that is known, or has taken too long.
func RulesOutDriftUntil(a *model.App) time.Time {
	const longest = 5 * time.Second
	if !hidesDrift(a) || !a.CanBeProbed() || a.Record.PendingSince == nil || a.Record.Attempt != nil {
		return time.Time{}
	}
	probe, until := a.Probe(), a.Record.PendingSince.Add(longest)
	isKnown := probe != nil && !probe.InFlight() && !probe.IsOutdated() && Drifted(a) == nil
	mayBeFromBeforeHeal := a.Live.LastOperation().Heal() && !a.Refreshed()
	if isKnown && !mayBeFromBeforeHeal || !until.After(a.World.Now) {
		return time.Time{}
	}
	return until
}
