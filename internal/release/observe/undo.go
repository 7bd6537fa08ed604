package observe

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// maxPast is how many earlier targets an app can be rolled back to.
const maxPast = 5

// notePast keeps what the attempt that is about to pass has replaced.
func notePast(a *model.App) {
	rec, attempt := a.Record, a.Record.Attempt
	past := slices.Clone(rec.Past)
	switch {
	case rec.Undo != nil && len(past) > 0:
		past[len(past)-1].Until = attempt.Release
	case !a.Released().Known() || rec.Spec == "":
		past, rec.KnownFrom = nil, attempt.Release
	case rec.Unverified && !attempt.NoOp && !a.Released().Equal(attempt.Target):
		past = append(past, record.Replaced{Until: attempt.Release, Target: a.Released(), First: rec.First})
	default:
		return
	}
	rec.First = record.Target{}
	if len(past) > maxPast {
		past, rec.KnownFrom = past[1:], past[0].Until
	}
	rec.Past = past
}

// undoPlan is a rollback of some apps to one release.
type undoPlan struct {
	to int64
	// request is the ID of the one that asks for it. A policy's has none.
	request string
	// apps have each before those that it comes after.
	apps    []*model.App
	targets map[*model.App]record.Target
	// kept are sentences about the apps that have changed since, and stay as they are.
	kept []string
}

func planUndo(w *model.World, chosen func(*model.App) bool, to int64) undoPlan {
	plan := undoPlan{to: to, targets: map[*model.App]record.Target{}}
	barriers := barriersOf(w)
	for _, a := range slices.Backward(w.Apps) {
		if !chosen(a) {
			continue
		}
		switch target, whyNot := targetOfUndo(a, plan.to, barriers[a]); {
		case whyNot != "":
			plan.kept = append(plan.kept, a.ID+" "+whyNot)
		case target.Known():
			plan.apps, plan.targets[a] = append(plan.apps, a), target
		}
	}
	return plan
}

// targetOfUndo returns neither for an app that has not changed since the release.
func targetOfUndo(a *model.App, to int64, barrier *model.App) (target record.Target, whyNot string) {
	rec, past := a.Record, a.Past()
	if i := slices.IndexFunc(past, func(replaced record.Replaced) bool { return replaced.Until > to }); i >= 0 {
		target = past[i].Target
		// A later commit than the release's could have a migration that it never had.
		if mayBeLater := to < past[i].Until-1; mayBeLater && rec.HooksRanAt != nil && past[i].First.Known() {
			target = past[i].First
		}
	}
	isNew := rec.Unverified && rec.Deployed > to && !a.Released().Known() || rec.KnownFrom > to && !a.Live.NeverSynced()
	switch {
	case rec.RolledBack && (rec.Undo == nil || rec.Undo.Equal(target) && rec.Rollback != v1alpha1.RollbackFailed):
		return record.Target{}, "is rolled back already"
	case isNew:
		return record.Target{}, "has no earlier release on record"
	case !target.Known():
		return target, ""
	case barrier == a:
		whyNot = "is a barrier"
	case barrier != nil:
		whyNot = "comes before the barrier " + barrier.ID
	case a.SyncedByOthers():
		whyNot = "is automated and not held, so Argo CD would undo a rollback"
	case a.WithSpec(target.Spec) == nil:
		whyNot = "has had more than its sources changed, or those of the time are not known"
	}
	return target, whyNot
}

// barriersOf returns, for each barrier and each app before one, that barrier. One ring needs nothing of another.
func barriersOf(w *model.World) map[*model.App]*model.App {
	barriers := map[*model.App]*model.App{}
	for _, a := range slices.Backward(w.Sorted) {
		if a.Record != nil && ptr.Deref(a.Node.Policy.Barrier, false) {
			barriers[a] = a
		}
		if isRingsJoin := a.Ring != nil && a.Cluster == nil; isRingsJoin || barriers[a] == nil {
			continue
		}
		for _, before := range a.Before {
			barriers[before] = cmp.Or(barriers[before], barriers[a])
		}
	}
	return barriers
}

// begin suspends all the apps at once, so that the bad release goes no further while they wait for their turns.
func (p undoPlan) begin(cause string) {
	for _, a := range p.apps {
		rec, past := a.Record, a.Past()
		undo := &record.Undo{To: p.to, Target: p.targets[a], Bad: a.Deployed(), Cause: argoapi.OneLine(cause), Invisible: rec.Failure != nil && a.Live.LastOperation().Resync()}
		undo.Request, undo.Commit = p.request, a.CommitOf(firstWithDeployed(a), undo.Revisions)
		if rec.Undo != nil && rec.RolledBack {
			undo.Bad, undo.Commit, undo.Invisible = rec.Undo.Bad, rec.Undo.Commit, rec.Undo.Invisible
		}
		Abandon(a, "is being rolled back")
		// What is undone is never returned to.
		rec.Past = past[:slices.IndexFunc(past, func(replaced record.Replaced) bool { return replaced.Until > p.to })+1]
		rec.Undo, rec.Rollback, rec.RolledBack = undo, v1alpha1.RollbackRunning, true
		rec.Asked, rec.Passed, rec.PruneOwed = nil, nil, false
		a.World.Urgent = true
	}
}

// firstWithDeployed is the oldest target that is known to render as the deployed one does.
func firstWithDeployed(a *model.App) record.Target {
	if a.Record.First.Known() && a.Deployed().Equal(a.Released()) {
		return a.Record.First
	}
	return a.Deployed()
}

// inRing leaves parents out: their rollback would give their children other specs, and those are pinned in each child's own.
func inRing(ring *model.Ring) func(*model.App) bool {
	return func(a *model.App) bool { return a.Ring == ring && !makesApps(a) }
}

func makesApps(a *model.App) bool { return a.Live.Children() != nil || a.Live.Sets() != nil }

// undoFailedReleases carries out the policy onFailure.
func undoFailedReleases(w *model.World) {
	for _, a := range w.Recorded {
		policy := cmp.Or(a.Node.Policy.OnFailure, v1alpha1.Stop)
		if a.Blamed == nil || a.Record.Failure == nil || policy == v1alpha1.Stop || makesApps(a) {
			continue
		}
		chosen, to := func(other *model.App) bool { return other == a }, a.Blamed.Release-1
		isCatchingUp := a.Cluster != nil && a.Ring.IsStable()
		if a.IsRing() || policy == v1alpha1.RollBackRing && !isCatchingUp {
			chosen = inRing(a.Ring)
		}
		if a.Ring != nil && a.Ring.Record.Stable != 0 {
			to = min(to, a.Ring.Record.Stable)
		}
		planUndo(w, chosen, to).begin(a.ID + " " + a.Record.Failure.Message)
	}
}

// answerRollback begins a rollback that a person has asked for, and tells its plan.
func answerRollback(w *model.World) *v1alpha1.Answer {
	request := w.Request
	rings := slices.DeleteFunc(slices.Clone(w.Rings), func(ring *model.Ring) bool { return !slices.Contains(request.Rollback.Rings, ring.Layout.Name) })
	chosen := func(a *model.App) bool {
		isOfAll := request.Apps == nil && request.Rollback.Rings == nil
		return slices.Contains(request.Apps, a.ID) || !makesApps(a) && (isOfAll || slices.Contains(rings, a.Ring))
	}
	to := ptr.Deref(request.Rollback.To, releaseBeforeLastChange(w, chosen))
	plan, answer := planUndo(w, chosen, to), &v1alpha1.Answer{ID: request.ID}
	plan.request = request.ID
	answer.Rollback = plan.describe()
	if plan.apps == nil {
		answer.Refused = "no app has anything to return to"
	} else if !request.Rollback.DryRun {
		plan.begin(model.Signature("it was asked for", w.Asker(), request.Reason))
	}
	return answer
}

// releaseBeforeLastChange goes back to what a ring has passed, where that was the last to change and has not passed since.
func releaseBeforeLastChange(w *model.World, chosen func(*model.App) bool) (to int64) {
	for _, a := range w.Apps {
		past := a.Past()
		if !chosen(a) || len(past) == 0 {
			continue
		}
		before := past[len(past)-1].Until - 1
		if a.Ring != nil && a.Ring.Record.Stable != 0 {
			before = min(before, a.Ring.Record.Stable)
		}
		to = max(to, before)
	}
	return to
}

func (p undoPlan) describe() *v1alpha1.RollbackPlan {
	const maxListed = 200
	described := &v1alpha1.RollbackPlan{To: p.to, Apps: len(p.apps), Kept: p.kept[:min(len(p.kept), maxListed)]}
	for _, a := range p.apps[:min(len(p.apps), maxListed)] {
		step := fmt.Sprintf("%s: %s → %s", a.ID, argoapi.Short(a.Deployed().Revisions), argoapi.Short(p.targets[a].Revisions))
		if p.targets[a].Spec != a.Deployed().Spec {
			step += ", with the sources and values of the time"
		}
		described.Steps = append(described.Steps, step)
	}
	return described
}

func noteUndoApplied(a *model.App, last *argoapi.OperationState) {
	undo := a.Record.Undo
	noteRollback(a, undo.Revisions)
	a.Record.Undo, a.Record.Rollback = undo, v1alpha1.RollbackRunning
	var kept []argoapi.ResourceRef
	undo.Applied, undo.Added, a.Record.SyncOwed = last.Succeeded(), nil, !last.Succeeded()
	for _, leftover := range last.Unpruned() {
		if undo.Applied && a.Prunes() && !leftover.MayHoldData() {
			undo.Added = append(undo.Added, leftover)
		} else {
			kept = append(kept, leftover)
		}
	}
	undo.Kept = record.LeftoversHash(kept)
}

// endUndo takes "" for one that has succeeded. A rollback is never tried again by itself.
func endUndo(a *model.App, failure string) {
	if !a.IsUndoing() {
		return
	}
	a.Record.Rollback, a.Record.Undo.Failure, a.World.Urgent = v1alpha1.RollbackSucceeded, argoapi.OneLine(failure), true
	if failure != "" {
		a.Record.Rollback = v1alpha1.RollbackFailed
	}
}

// dropImpossibleUndo ends one whose app has since had more than its sources changed.
func dropImpossibleUndo(a *model.App) {
	if a.IsUndoing() && a.WithSpec(a.Record.Undo.Spec) == nil && !a.Record.Attempt.Begun() {
		Abandon(a, "has had its spec changed")
		endUndo(a, "the sources of the time can no longer be pinned")
	}
}

// resumeIfCorrected waits for a release that has the correction, and keeps every older one from the app.
func resumeIfCorrected(a *model.App) {
	if !a.WasCorrected() || !a.Refreshed() {
		return
	}
	corrected := a.ReleasesWith(a.Compared()).Where(func(release int64) bool { return release >= a.Record.Deployed })
	if len(corrected) > 0 {
		a.Record.Deployed = corrected[0]
		resumeApp(a)
	}
}

func resumeApp(a *model.App) {
	rec := a.Record
	if a.IsUndoing() {
		Abandon(a, "was resumed")
	}
	rec.Unverified = rec.Unverified || rec.RolledBack
	rec.RolledBack, rec.Rollback = false, ""
	if a.Ring != nil {
		retryRing(a.Ring)
	}
}

// retryRing has the ring go through its gates again.
func retryRing(ring *model.Ring) {
	if ring.Record.Failure != nil {
		ring.Record.Failure, ring.Record.Unverified = nil, true
	}
}
