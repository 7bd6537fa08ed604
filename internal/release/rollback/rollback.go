// Package rollback plans and begins a return to an earlier target, and says when it is over.
package rollback

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// begin suspends all the apps at once, so that the bad release goes no further while they wait for their turns. common has what they share.
func (p plan) begin(common record.Undo) {
	common.To, common.AllAtOnce, common.Cause = p.to, p.allAtOnce, argoapi.OneLine(common.Cause)
	for _, s := range p.steps {
		undo := s.undo(common)
		attempts.Abandon(s.app, "is being rolled back")
		s.app.Record.BeginUndo(undo, s.past)
		noteWaiting(s.app)
		s.app.World.Urgent = true
	}
	for _, a := range p.keptOut {
		undo := common
		undo.Target, undo.Bad = a.Record.Released(), a.Compared()
		attempts.Abandon(a, "is kept from a release that is being rolled back")
		a.Record.KeepOut(undo)
		noteWaiting(a)
	}
}

func (s step) undo(undo record.Undo) record.Undo {
	a, rec := s.app, s.app.Record
	undo.Target, undo.Added = s.target, s.added
	if earlier := rec.Undo; earlier.UndoesRelease() {
		undo.Bad, undo.Commit, undo.Invisible = earlier.Bad, earlier.Commit, earlier.Invisible
		return undo
	}
	undo.Bad, undo.Commit = a.Deployed(), a.CommitOf(firstWithDeployed(a), undo.Revisions)
	undo.Invisible = rec.Failure != nil && a.Live.LastOperation().Resync()
	return undo
}

// firstWithDeployed is the oldest target that is known to render as the deployed one does.
func firstWithDeployed(a *model.App) record.Target {
	if a.Record.First.Known() && a.Deployed().Equal(a.Record.Released()) {
		return a.Record.First
	}
	return a.Deployed()
}

func inRing(ring *model.Ring) func(*model.App) bool {
	return func(a *model.App) bool { return a.Ring == ring }
}

func only(a *model.App) func(*model.App) bool {
	return func(other *model.App) bool { return other == a }
}

// Conclude comes once the attempts have moved on.
func Conclude(w *model.World) {
	for _, a := range w.Apps {
		noteHiddenRevert(a)
	}
	followPolicy(w)
}

// followPolicy carries out onFailure.
func followPolicy(w *model.World) {
	for _, a := range w.Recorded {
		policy := cmp.Or(a.Node.Policy.OnFailure, v1alpha1.Stop)
		if a.Blamed == nil || a.Record.Failure == nil || policy == v1alpha1.Stop {
			continue
		}
		wanted := wish{covers: only(a), to: notAboveStable(a, a.Blamed.Release-1), through: a.Blamed.Release}
		isCatchingUp := a.Cluster != nil && a.Ring.IsStable()
		if a.IsRing() || policy == v1alpha1.RollBackRing && !isCatchingUp && !makesApps(a) {
			wanted.covers = inRing(a.Ring)
		}
		p := planFor(w, wanted)
		p.begin(record.Undo{Cause: a.ID + " " + record.Unproven(a.Record.Failure.Message)})
		isIt := func(left leftApp) bool { return left.app == a }
		if i := slices.IndexFunc(p.left, isIt); i >= 0 && !a.Record.RolledBack {
			a.Record.ExplainFailure("it is not rolled back, as it " + p.left[i].why)
		}
	}
}

// Answer begins a rollback that a person has asked for, and tells its plan.
func Answer(w *model.World) *v1alpha1.Answer {
	request := w.Request
	isOfAll := request.Apps == nil && request.Rollback.Rings == nil
	covers := func(a *model.App) bool {
		return isOfAll || slices.Contains(request.Apps, a.ID) || a.Ring != nil && slices.Contains(request.Rollback.Rings, a.Ring.Layout.Name)
	}
	to := releaseBeforeLastChange(w, covers)
	if isOfAll {
		to = max(to, beforeLastChangeOfDeparted(w))
	}
	to = ptr.Deref(request.Rollback.To, to)
	p := planFor(w, wish{covers: covers, named: request.Apps, to: to, through: math.MaxInt64, allAtOnce: request.Rollback.AllAtOnce})
	answer := &v1alpha1.Answer{ID: request.ID, Rollback: p.describe(w)}
	switch {
	case p.steps == nil && to > 0:
		answer.Refused = fmt.Sprintf("no app has anything to return to in release %d; `--to` takes an earlier one", to)
	case p.steps == nil:
		answer.Refused = "no app has anything to return to"
	case !request.Rollback.DryRun:
		p.begin(record.Undo{Cause: causeOf(w), Request: request.ID})
	}
	return answer
}

func causeOf(w *model.World) string {
	return record.Signature("it was asked for", w.Asker(), w.Request.Reason)
}
