package runs

import (
	"slices"

	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/plan"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/rollback"
)

// A run shows the attempts that need one, and all that are expected to follow them. The forecast decides
// nothing: an app that turns out to need no sync has its part closed, and one that comes late gets another run.

// proposal is the next run.
type proposal struct {
	Release int64
	// Apps are in order, and Attempts holds what each is expected to do.
	Apps     []*model.App
	Attempts map[*model.App]*record.Attempt
	// Answers means that it is for the request under way.
	Answers bool
	// Refusals says what keeps apps out that were asked for, where that is not the order.
	Refusals map[*model.App]string
}

// propose returns nil where no run is needed now.
func propose(w *model.World, g guard.Guard, choices plan.Choices) *proposal {
	f := forecast{proposal: &proposal{Attempts: map[*model.App]*record.Attempt{}, Refusals: map[*model.App]string{}}, world: w, guard: g, choices: choices}
	switch first := slices.IndexFunc(w.Recorded, (*model.App).NeedsRun); {
	case first >= 0 && w.Recorded[first].IsOutsideOrder():
		a := w.Recorded[first]
		f.Release, f.Apps, f.Attempts[a] = a.Record.Attempt.Release, []*model.App{a}, a.Record.Attempt
		return f.proposal
	case first >= 0:
		f.Release = w.Recorded[first].Record.Attempt.Release
	case w.Request != nil && !w.Uncut && len(plan.Unsurveyed(w)) == 0:
		f.Release, f.Answers = w.Newest(), true
	default:
		return nil
	}
	f.clusters = clustersOfRun(w, f.Release)
	f.walk()
	return f.proposal
}

// clustersOfRun are those with an attempt that needs one, as far as their apps make a Workflow that the engine is quick with.
func clustersOfRun(w *model.World, release int64) map[*model.Cluster]bool {
	const maxApps = 500
	clusters, apps := map[*model.Cluster]bool{}, 0
	for _, a := range w.Apps {
		if a.Cluster != nil && !clusters[a.Cluster] && apps < maxApps && a.NeedsRun() && a.Record.Attempt.Release == release {
			clusters[a.Cluster], apps = true, apps+len(a.Cluster.Members)
		}
	}
	return clusters
}

type forecast struct {
	*proposal
	world   *model.World
	choices plan.Choices
	guard   guard.Guard
	// clusters are those of rings whose apps it may have.
	clusters map[*model.Cluster]bool
}

func (f forecast) walk() {
	// reached holds the nodes at or after an app of the run. clear holds those at or before which nothing keeps the release back.
	reached, clear := map[*model.App]bool{}, map[*model.App]bool{}
	for _, a := range f.world.Sorted {
		isReached := slices.ContainsFunc(a.Before, func(before *model.App) bool { return reached[before] })
		isClear := !slices.ContainsFunc(a.Before, func(before *model.App) bool { return !clear[before] })
		if ring := a.Ring; ring != nil && a.Cluster == nil {
			// A ring decides by itself when its clusters and the next ring start.
			isPast := a == ring.Entry && ring.Promoted() == f.Release || ring.Record.Passed.Has(f.Release)
			clear[a] = isPast || isClear && (f.Answers || ring.Clusters == nil)
			continue
		}
		attempt := f.attemptOf(a, isReached, isClear)
		if attempt == nil {
			reached[a], clear[a] = isReached, isClear && f.letsThrough(a)
			continue
		}
		f.Apps, f.Attempts[a] = append(f.Apps, a), attempt
		if a.OrdersNothing() {
			// In the run's order, the apps after it would wait for it.
			reached[a] = true
			continue
		}
		// A parent's sync may create or reorder its children, which what follows it must wait for.
		changesChildren := (a.Live.Children() != nil || a.Live.Sets() != nil) && a.Live.Differs(false)
		reached[a], clear[a] = true, isClear && !changesChildren && attempt.Action != record.RollBack
	}
}

func (f forecast) letsThrough(a *model.App) bool {
	if a.Record == nil || a.IsBroken() || a.OrdersNothing() {
		return !a.IsBroken()
	}
	return a.Record.Passed.Has(f.Release) || a.Record.Attempt == nil && !a.HasWork() && a.UnappliedBy() == nil
}

func (f forecast) attemptOf(a *model.App, isReached, isClear bool) *record.Attempt {
	switch {
	case a.Record == nil:
		return nil
	case f.Answers && f.world.Asks(a.ID):
		return f.askedAttempt(a, isClear)
	case a.Cluster != nil && !f.clusters[a.Cluster]:
		return nil
	case a.NeedsRun() && a.Record.Attempt.Release == f.Release:
		return a.Record.Attempt
	case !isReached || !isClear || f.choices[a].Block.Blocks() || a.UnappliedBy() != nil || a.Record.Asked != nil || a.Granted() != nil:
		return nil
	}
	target, attempt := f.targetOf(a), a.Record.Attempt
	hasOwnWork := a.HasWork() && plan.IsAhead(a, f.Release) && (plan.MayDifferIn(a, f.Release) || a.Record.Failure != nil || !a.Current)
	isBehind := f.Release >= a.Record.Deployed && (attempt == nil || attempt.Release < f.Release)
	hasPart := slices.ContainsFunc(a.UnusedParts(), func(part *model.Part) bool { return part.Run.Release == f.Release })
	if !target.Known() || !isBehind || hasPart || a.StaysFailed() || !hasOwnWork && !f.follows(a) {
		return nil
	}
	return plan.PlannedAttempt(a, f.Release, target, 0, f.follows(a) || a.NeedsSync(target))
}

func (f forecast) askedAttempt(a *model.App, isClear bool) *record.Attempt {
	request := f.world.Request
	isOrdered := request.IgnoreDependencies || isClear && a.UnappliedBy() == nil
	if request.Revisions != nil {
		return f.askedRollback(a, isOrdered)
	}
	wanted := guard.AskedFor(request.IgnoreDependencies, nil)
	wanted.PassesWindow = request.IgnoreWindow
	block := f.guard.Check(a, wanted)
	switch target := f.targetOf(a); {
	case block.Blocks():
		f.Refusals[a] = block.Clause()
		return nil
	case !isOrdered:
		return nil
	case !target.Known():
		return nil
	default:
		return plan.PlannedAttempt(a, f.Release, target, 0, f.follows(a) || a.NeedsSync(target))
	}
}

// askedRollback holds a revision that is yet to come to the order, as that is a release in all but name.
func (f forecast) askedRollback(a *model.App, isOrdered bool) *record.Attempt {
	request := f.world.Request
	goesForward := rollback.IsYetToCome(a, request.Revisions)
	if block := f.guard.Check(a, guard.AskedFor(request.IgnoreDependencies || !goesForward, request.Revisions)); block.Blocks() {
		f.Refusals[a] = block.Clause()
		return nil
	}
	if why := rollback.WhyPastGates(a, request.Revisions); why != "" {
		f.Refusals[a] = why
		return nil
	}
	if goesForward && !isOrdered {
		return nil
	}
	return plan.RollbackAttempt(a, record.Target{Revisions: request.Revisions, Spec: a.Spec})
}

// targetOf takes a child's present spec where its parent has yet to be confirmed.
func (f forecast) targetOf(a *model.App) record.Target {
	if target := a.TargetAt(f.Release); target.Known() {
		return target
	}
	return record.Target{Revisions: a.RevisionsAt(f.Release), Spec: a.Spec}
}

// follows reports an app that is to be resynced after a dependency in the run.
func (f forecast) follows(a *model.App) bool {
	return a.Resyncs() && slices.ContainsFunc(a.Node.Needs, func(id string) bool {
		need := f.world.Nodes[id]
		attempt := f.Attempts[need]
		if attempt == nil || attempt.NoOp {
			return false
		}
		return attempt.Action == record.Sync && attempt.Stage <= record.Syncing || a.Follows == id && need.SyncedByOthers()
	})
}
