package plan

import (
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/workflow"
)

// These keep a sync from starting for a while, and end by themselves.
var (
	// RunSuspended is for an app whose Workflow a person has suspended.
	RunSuspended = &guard.Reason{Name: "RunSuspended", Format: "is in %[1]s, which is suspended"}
	// Queued is for an app that nothing but other apps, or a limit, holds up.
	Queued        = &guard.Reason{Name: v1alpha1.ReasonQueued, Format: "waits for its turn"}
	yielding      = &guard.Reason{Name: "Yielding", Format: "lets the apps that depend on it go first"}
	pruning       = &guard.Reason{Name: "Pruning", Format: "waits for its prune to end"}
	formerSync    = &guard.Reason{Name: "OtherSync", Format: "waits for the sync of %[1]s to end, whose place it takes"}
	beingChecked  = &guard.Reason{Format: "is being checked"}
	noProject     = &guard.Reason{Name: "NoProject", Format: "waits for its project %[1]s, which does not exist"}
	upstreamBusy  = &guard.Reason{Name: "Upstream", Format: "waits for %[1]s"}
	newRules      = &guard.Reason{Name: "NewRules", Format: "waits until %[1]s has applied any change to the AppGraph"}
	collision     = &guard.Reason{Name: "Collision", Format: "waits until %[1]s is pruned, which is in its way"}
	upstreamHooks = &guard.Reason{Name: "UpstreamHooks", Format: "waits for the hooks of %[1]s"}
)

const (
	// maxQueued is how many syncs may be waiting for Argo CD to pick them up, for each cluster. In its
	// own queue they would use up their deadlines, and delay the one that most others wait for.
	maxQueued = 3
	// maxQueueTime keeps an app that Argo CD ignores from holding up the others.
	maxQueueTime = 2 * time.Second
	// An app lets a dependent go first for at least minYield, and for as long as that has waited already up to maxYield.
	minYield = 10 * time.Second
	maxYield = time.Minute
)

// Starts says which attempts start their sync now, and what each of the others at that stage waits for.
func Starts(w *model.World, choices Choices) (starts []*model.App, waits map[*model.App]guard.Block) {
	waits = map[*model.App]guard.Block{}
	var ready []*model.App
	for _, a := range w.Apps {
		if !a.Record.Attempt.At(record.Starting) {
			continue
		}
		if wait := whyWait(a, choices[a]); wait.Blocks() {
			waits[a] = wait
		} else {
			ready = append(ready, a)
		}
	}
	slices.SortStableFunc(ready, func(x, y *model.App) int { return y.Place.Chain - x.Place.Chain })
	atWork, queued, queueMoves := load(w)
	clusters, dependents := max(updatingClusters(w), 1), dependentsAtWork(w)
	for _, a := range ready {
		limit, dependency := w.Spec().Parallelism, dependencyAmong(starts, a)
		switch until := yieldsUntil(a, dependents[a.ID], choices); {
		case dependency != nil:
			waits[a] = upstreamBusy.For(dependency.ID)
		case until.After(w.Now):
			waits[a] = yielding.With().LookAgainAt(until)
		case limit > 0 && atWork >= limit && takesASlot(a):
			waits[a] = Queued.With()
		case queued >= maxQueued*clusters:
			waits[a] = Queued.With().LookAgainAt(model.Earliest(queueMoves, w.Now.Add(maxQueueTime)))
		default:
			starts, queued = append(starts, a), queued+1
			if takesASlot(a) {
				atWork++
			}
		}
	}
	return starts, waits
}

// dependencyAmong returns one of some apps that the app's attempt needs to be healthy, or nil. A dependency has the longer chain, so it is chosen first.
func dependencyAmong(apps []*model.App, a *model.App) *model.App {
	isNeeded := func(other *model.App) bool { return slices.Contains(a.Node.Needs, other.ID) }
	if i := slices.IndexFunc(apps, isNeeded); i >= 0 && !a.Record.Attempt.IgnoresDependencies {
		return apps[i]
	}
	return nil
}

// whyWait finds what passes by itself. An attempt that the guard blocks has been abandoned already.
func whyWait(a *model.App, choice *Choice) guard.Block {
	attempt, last := a.Record.Attempt, a.Live.LastOperation()
	ordered := attempt.IsOrdered()
	colliding, collisionEnds := a.Collides()
	switch {
	case halted(a).Blocks():
		return halted(a)
	case last.InFlight() && last.Prune():
		return pruning.With()
	case last.InFlight():
		return guard.OtherSync.With(last.Initiator())
	case isPredecessorAtWork(a):
		// Its changes bring no round.
		return formerSync.With(a.Predecessor().ID()).LookAgainAt(a.World.Now.Add(time.Second))
	case a.Live.IsOperating() || AwaitsStatusAfterGates(a) || ordered && !choice.Available.Has(attempt.Release) && choice.Blocker == nil:
		return beingChecked.With()
	case a.Project() == nil:
		return noProject.With(a.Live.ProjectID())
	case ordered && !choice.Available.Has(attempt.Release):
		return upstreamBusy.For(choice.Blocker.ID)
	case a.AwaitedManager() == a:
		return beingChecked.With()
	case a.AwaitedManager() != nil:
		return newRules.For(a.AwaitedManager().ID)
	case len(colliding) > 0:
		return collision.With(colliding[0].String()).LookAgainAt(collisionEnds)
	case a.UnaskedOwners() != nil:
		return beingChecked.With()
	case attempt.IgnoresDependencies:
		return guard.Block{}
	case a.AwaitedHooks() != nil:
		return upstreamHooks.For(a.AwaitedHooks()[0].ID)
	}
	for _, id := range a.Node.Needs {
		if need := a.World.Nodes[id]; need != nil && need.Unhealthy() != "" {
			return guard.DependencyUnhealthy.For(id, need.Unhealthy())
		}
	}
	return guard.Block{}
}

// AwaitsStatusAfterGates reports an attempt that has passed its gates, and needs a status from after them.
// That shows every edit of the apps that came before the last gate's end.
func AwaitsStatusAfterGates(a *model.App) bool {
	attempt := a.Record.Attempt
	return attempt.At(record.Starting) && attempt.Action == record.Sync && len(a.Node.Policy.Before) > 0 && !a.RefreshedSince(attempt.Since)
}

// halted is for an attempt whose run is not yet stored, or is suspended in Argo Workflows.
func halted(a *model.App) guard.Block {
	switch run := a.World.Run(a.Record.Attempt.Run); {
	case run == nil || run.IsNew:
		return Queued.With()
	case run.Workflow != nil && workflow.Suspended(run.Workflow):
		return RunSuspended.With(run.Workflow.Name)
	}
	return guard.Block{}
}

// takesASlot leaves parents out of spec.parallelism, as one may be waiting for its children.
func takesASlot(a *model.App) bool { return a.Live.Children() == nil && a.Live.Sets() == nil }

func load(w *model.World) (atWork int64, queued int, queueMoves time.Time) {
	for _, a := range w.Apps {
		attempt := a.Record.Attempt
		isAtItsStep := attempt.Begun() && attempt.Stage <= record.Verifying && attempt.Action != record.Check
		// A sync that is being ended has no attempt any more.
		if (isAtItsStep || a.OwnSync().InFlight()) && takesASlot(a) {
			atWork++
		}
		if !isAtItsStep {
			continue
		}
		if until := attempt.Since.Add(maxQueueTime); a.Live.LastOperation().Pending() && until.After(w.Now) {
			queued, queueMoves = queued+1, model.Earliest(queueMoves, until)
		}
	}
	return atWork, queued, queueMoves
}

func updatingClusters(w *model.World) (count int) {
	for _, ring := range w.Rings {
		count += len(ring.Record.Updating)
	}
	return count
}

// dependentsAtWork holds, by the name of a dependency, the apps that are syncing or about to.
func dependentsAtWork(w *model.World) map[string][]*model.App {
	dependents := map[string][]*model.App{}
	for _, a := range w.Apps {
		if attempt := a.Record.Attempt; attempt.At(record.Starting) || attempt.At(record.Syncing) {
			for _, id := range a.Node.Needs {
				dependents[id] = append(dependents[id], a)
			}
		}
	}
	return dependents
}

// yieldsUntil keeps an app from starving a dependent, which can start only while the app is healthy and not in mid-sync.
func yieldsUntil(a *model.App, dependents []*model.App, choices Choices) (until time.Time) {
	own := a.Record.Attempt
	if own.Asked || own.Action == record.RollBack || a.HooksFor != 0 || dependents == nil || a.Unhealthy() != "" {
		return until
	}
	for _, dependent := range dependents {
		theirs := dependent.Record.Attempt
		if theirs.Release > own.Release {
			continue
		}
		var end time.Time
		switch {
		case theirs.At(record.Syncing):
			end = theirs.Since.Add(minYield)
		case theirs.At(record.Starting) && choices[dependent].Available.Has(theirs.Release) && canStartSoon(dependent):
			since := a.Notes.StartingSince
			end = since.Add(min(max(since.Sub(dependent.Notes.StartingSince), minYield), maxYield))
		}
		if end.After(until) {
			until = end
		}
	}
	return until
}

func canStartSoon(a *model.App) bool { return a.AwaitedHooks() == nil && !awaitsRepair(a) }

// awaitsRepair reports a dependency of the app that is not well, nor on its way there.
func awaitsRepair(a *model.App) bool {
	return slices.ContainsFunc(a.Node.Needs, func(id string) bool {
		need := a.World.Nodes[id]
		return need != nil && need.Unhealthy() != "" && (need.Record == nil || !need.Record.Attempt.Begun())
	})
}

// EndsOperation reports an operation of ours that must be terminated: a prune that is in the way of a sync, or a sync whose attempt is over.
// A hook that is running is ended only by a person's stop.
func EndsOperation(a *model.App) bool {
	last, rec := a.Live.LastOperation(), a.Record
	if !last.CanBeEnded() {
		return false
	}
	if last.Prune() {
		return rec.Attempt.At(record.Starting) && rec.Attempt.Colliding == nil
	}
	wasStopped := rec.Attempt == nil && rec.Failure != nil && rec.Failure.Final
	return a.OwnSync() != nil && !rec.Attempt.At(record.Syncing) && (wasStopped || !last.HookRunning())
}

// isPredecessorAtWork reports a sync under the app's former name, which could overwrite the app's first.
func isPredecessorAtWork(a *model.App) bool {
	former := a.Predecessor()
	return former != nil && former.LastOperation().InFlight()
}

// EndsPredecessorsSync is EndsOperation for one of ours that the app's first sync waits for. No attempt follows that any more.
func EndsPredecessorsSync(a *model.App) bool {
	if !a.Record.Attempt.At(record.Starting) || !isPredecessorAtWork(a) {
		return false
	}
	last := a.Predecessor().LastOperation()
	return last.Ours() && last.CanBeEnded() && !last.HookRunning()
}
