package runs

import (
	"slices"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/plan"
	"github.com/syncdag/syncdag/internal/release/record"
)

// matchParts gives each new attempt the part that was forecast for it, and closes the parts that no attempt will use.
func (r *round) matchParts() {
	for _, run := range r.Runs {
		if run.IsOpen() {
			r.closeParts(run)
		}
	}
	for _, a := range r.Recorded {
		if !a.NeedsRun() {
			continue
		}
		for _, part := range slices.Backward(a.UnusedParts()) {
			if part.TurnHasCome && a.Fits(part, a.Record.Attempt) {
				a.Record.Attempt.MoveToRun(part.Run.Number)
				r.WakeAt(r.Now)
				break
			}
		}
	}
}

func (r *round) closeParts(run *model.Run) {
	run.Advance()
	isOpen := false
	for part := range run.EachPart {
		r.closePart(part)
		isOpen = isOpen || part.Result() == ""
	}
	if !isOpen {
		end(r.World, run, "")
	}
	run.Advance()
}

func (r *round) closePart(part *model.Part) {
	a, why, passed := r.Nodes[part.App], "was left to another run", false
	switch {
	case a == nil || a.Record == nil:
		why = "was left alone, as its AppGraph no longer selects it"
	case a.IsIn(part.Run):
		return
	case part.Unused() && !a.IsOutsideOrder():
		why, passed = whyUnneeded(a, part, r.choices[a])
	}
	if why == "" {
		return
	}
	if a != nil {
		dropAsked(a, part.Run)
	}
	if part.Result() != "" {
		return
	}
	verdict := record.Verdict{Result: record.Superseded, Message: part.App + " " + why, Finished: r.Now}
	if first := part.Shown(part.Tasks[0].Name); first != nil && first.Phase == wfv1.NodeOmitted {
		verdict.Message = ""
		// The parts after it are closed in turn.
		r.WakeAt(r.Now)
	}
	if passed && len(part.Tasks) == 1 {
		verdict.Result = record.Passed
	}
	part.End(verdict)
}

// whyUnneeded says why no attempt will begin in an unused part, as a clause about its app, or returns "". passed means that the app has the run's release.
func whyUnneeded(a *model.App, part *model.Part, choice *plan.Choice) (why string, passed bool) {
	rec, attempt, run := a.Record, a.Record.Attempt, part.Run
	isAsked := isAskedIn(a, run)
	outOfReach := choice.Stuck && !choice.Available.Has(run.Release) && (!isAsked || !rec.Asked.IgnoresDependencies)
	switch {
	case choice.Block.Blocks():
		return choice.Block.Clause(), false
	case part.Rollback && !a.NeedsRun() && !isForUndo(a, part):
		return "has had its rollback overtaken or ended", false
	case part.Rollback:
		return "", false
	case a.Cluster != nil && !isAsked && !a.NeedsRun() && (!a.MayTake(run.Release) || !a.Cluster.Updating) && !choice.Verified.Has(run.Release):
		return "waits for " + a.Ring.ID, false
	case outOfReach && !a.NeedsRun():
		return "waits for " + choice.Blocker.ID, false
	case isAsked || a.NeedsRun():
		return "", false
	case attempt != nil && (attempt.Release >= run.Release || attempt.Run > run.Number), rec.Asked != nil:
		return "was taken over by a newer run", false
	case rec.Deployed > run.Release || !a.World.Ledger.Live.Has(run.Release):
		return "has gone on to a later release", false
	case a.StaysFailed():
		return "has failed", false
	case !a.Busy() || choice.Verified.Has(run.Release) && (a.Follows == "" || part.TurnHasCome):
		return "has nothing to sync at " + argoapi.Short(a.RevisionsAt(run.Release)), true
	}
	return "", false
}
