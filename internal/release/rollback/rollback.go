// Package rollback plans and begins a return to an earlier release, and says when it is over.
package rollback

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// begin suspends all the apps at once, so that the bad release goes no further while they wait for their turns.
func (p undoPlan) begin(cause string) {
	for _, a := range p.apps {
		rec, past := a.Record, a.Past()
		undo := record.Undo{To: p.to, Target: p.targets[a], Bad: a.Deployed(), Cause: argoapi.OneLine(cause), Invisible: rec.Failure != nil && a.Live.LastOperation().Resync()}
		undo.Waiting = a.Compared()
		undo.Request, undo.Commit = p.request, a.CommitOf(firstWithDeployed(a), undo.Revisions)
		if rec.Undo != nil && rec.RolledBack {
			undo.Bad, undo.Commit, undo.Invisible = rec.Undo.Bad, rec.Undo.Commit, rec.Undo.Invisible
		}
		attempts.Abandon(a, "is being rolled back")
		returnedTo := slices.IndexFunc(past, func(replaced record.Replaced) bool { return replaced.Until > p.to })
		rec.BeginUndo(undo, past[:returnedTo+1])
		a.World.Urgent = true
	}
}

// firstWithDeployed is the oldest target that is known to render as the deployed one does.
func firstWithDeployed(a *model.App) record.Target {
	if a.Record.First.Known() && a.Deployed().Equal(a.Record.Released()) {
		return a.Record.First
	}
	return a.Deployed()
}

// inRing leaves parents out: their rollback would give their children other specs, and those are pinned in each child's own.
func inRing(ring *model.Ring) func(*model.App) bool {
	return func(a *model.App) bool { return a.Ring == ring && !makesApps(a) }
}

func makesApps(a *model.App) bool { return a.Live.Children() != nil || a.Live.Sets() != nil }

// OnFailure carries out the policy onFailure.
func OnFailure(w *model.World) {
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
		planUndo(w, chosen, to).begin(a.ID + " " + record.Unproven(a.Record.Failure.Message))
	}
}

// Answer begins a rollback that a person has asked for, and tells its plan.
func Answer(w *model.World) *v1alpha1.Answer {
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
		plan.begin(record.Signature("it was asked for", w.Asker(), request.Reason))
	}
	return answer
}

// EndSync enters the end of a rollback's own sync. What may hold data is never pruned after one.
func EndSync(a *model.App, last *argoapi.OperationState) {
	var toPrune, kept []argoapi.ResourceRef
	for _, leftover := range last.Unpruned() {
		if last.Succeeded() && a.Prunes() && !leftover.MayHoldData() {
			toPrune = append(toPrune, leftover)
		} else {
			kept = append(kept, leftover)
		}
	}
	a.Record.ApplyUndo(last.Succeeded(), toPrune, kept, a.World.Newest(), a.World.Status.Syncs)
	a.World.Urgent = true
}

// Pin suspends an app that a sync has taken back to some revisions.
func Pin(a *model.App, revisions []string) {
	a.Record.RollBack(revisions, a.World.Newest(), a.World.Status.Syncs)
	a.World.Urgent = true
}

// DropIfImpossible ends one whose app has since had more than its sources changed.
func DropIfImpossible(a *model.App) {
	if a.IsUndoing() && a.WithSpec(a.Record.Undo.Spec) == nil && !a.Record.Attempt.Begun() {
		attempts.Abandon(a, "has had its spec changed")
		attempts.EndUndo(a, "the sources of the time can no longer be pinned")
	}
}

// ResumeIfCorrected waits for a release that has the correction, and keeps every older one from the app.
func ResumeIfCorrected(a *model.App) {
	if !a.WasCorrected() || !a.Refreshed() {
		return
	}
	corrected := a.ReleasesWith(a.Compared()).Where(func(release int64) bool { return release >= a.Record.Deployed })
	if len(corrected) > 0 {
		a.Record.TakeNoneBefore(corrected[0])
		Resume(a)
	}
}

// Resume lets an app that was rolled back take releases again.
func Resume(a *model.App) {
	if a.IsUndoing() {
		attempts.Abandon(a, "was resumed")
	}
	a.Record.Resume()
	if a.Ring != nil {
		a.Ring.Record.RetryRing()
	}
}
