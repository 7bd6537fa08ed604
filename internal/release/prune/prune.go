// Package prune says when an app's leftovers may go.
//
// A release applies forwards and prunes backwards. An app is synced without pruning,
// and what is left over goes in operations of its own, once nothing keeps it.
package prune

import (
	"cmp"
	"slices"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Pruning is where an app's deferred prune stands.
type Pruning struct {
	// Next are the leftovers for a new operation, which is pinned to Target.
	Next   []argoapi.ResourceRef
	Target record.Target
	// Uncompared are the apps to refresh first.
	Uncompared []*argoapi.Application
	// Deletions are those that only their gates keep.
	Deletions []*model.App
	// NewClaims are those that the record lacks.
	NewClaims []record.Claim
	// Stage is zero where nothing is left to prune. Cause completes it, for a prune that something holds up.
	Stage, Cause guard.Block
	// AwaitsOutsider means that an app which the AppGraph does not release keeps a leftover.
	AwaitsOutsider bool
	// Stalled means that only a person can change that, as by the Remedy.
	Stalled bool
	Remedy  string
	Wake    time.Time
}

// The stages of a prune.
var (
	underWay      = &guard.Reason{Format: "is pruning: %[1]s"}
	failed        = &guard.Reason{Format: "failed to prune; `%[1]s` tries again: %[2]s"}
	wouldEmpty    = &guard.Reason{Format: "has no resources, so pruning would delete all of it; set automated.allowEmpty if that is meant"}
	awaitsResume  = &guard.Reason{Format: "prunes %[1]s once it is resumed"}
	guarded       = &guard.Reason{Format: "has yet to prune %[1]s, and "}
	kept          = &guard.Reason{Format: "keeps %[1]s "}
	aboutToBegin  = &guard.Reason{Format: "is about to prune %[1]s"}
	awaitsRemoval = &guard.Reason{Format: "waits for %[1]s to be deleted"}
)

// IsOwed reports that something is left to prune.
func (p Pruning) IsOwed() bool { return p.Stage.Blocks() }

// Clause tells people where it stands.
func (p Pruning) Clause() string {
	if p.Remedy != "" {
		return p.Stage.Clause() + p.Cause.Clause() + "; " + p.Remedy
	}
	return p.Stage.Clause() + p.Cause.Clause()
}

// Judge has an entry for each app that owes a prune and may make one.
func Judge(w *model.World, g guard.Guard) map[*model.App]Pruning {
	prunings := map[*model.App]Pruning{}
	var watched *watchedApps
	for _, a := range w.Apps {
		if !a.Record.PruneOwed || !mayPrune(a) {
			continue
		}
		if watched == nil {
			watched = indexApps(w)
		}
		prunings[a] = judgePrune(a, g, watched)
	}
	return prunings
}

// IsDeferred says whether the sync of the app's attempt leaves its pruning for later.
func IsDeferred(a *model.App) bool {
	attempt, wanted := a.Record.Attempt, a.Node.Policy.DeferPrune
	switch {
	case !attempt.NonEmpty && !a.Live.Automated().AllowEmpty:
		return true
	case wanted != nil && !*wanted && !mayDeleteGatedApps(a):
		return false
	}
	// A later commit hides what the target leaves over.
	return !attempt.Equal(a.Compared()) || a.Live.Leftovers() != nil
}

func mayDeleteGatedApps(a *model.App) bool {
	isParent := slices.ContainsFunc(a.Live.Status.Resources, argoapi.Resource.MakesApps)
	return isParent && len(a.World.Spec().Gates()) > 0
}

// isDone reports an app at rest that waits for no other, and has nothing under way but a prune.
func isDone(a *model.App) bool { return a.AtRest() && !a.Busy() && a.IsIdle() }

// mayPrune reports an app whose leftovers are those of a release that it has been synced to.
func mayPrune(a *model.App) bool {
	rec := a.Record
	if colliding, _ := a.Collides(); len(colliding) > 0 || isDone(a) {
		return a.IsIdle()
	}
	isBeingChecked := rec.Attempt != nil && rec.Attempt.Stage >= record.Verifying
	hasFailedSince := rec.Attempt == nil && rec.Failure != nil && !rec.Failure.Final
	hasCompared := !rec.SyncOwed && !rec.RolledBack && rec.Applied.Equal(a.Compared())
	return (isBeingChecked || hasFailedSince) && hasCompared && a.IsIdle()
}

// unpruned are the app's leftovers, but for those that Prune=false is known to keep.
func unpruned(a *model.App) []argoapi.ResourceRef {
	return slices.DeleteFunc(a.Live.Leftovers(), a.Live.LastOperation().Spared)
}

func judgePrune(a *model.App, g guard.Guard, watched *watchedApps) Pruning {
	last, leftovers := a.Live.LastOperation(), unpruned(a)
	switch block := g.Check(a, guard.Operation{Kind: guard.Prune, Asked: a.Record.PruneAsked}); {
	case len(leftovers) == 0 || !a.Prunes() || a.SyncedByOthers():
		return Pruning{}
	case last.InFlight():
		return Pruning{Stage: underWay.With(last.Cause())}
	case last.Prune() && last.Failed():
		return Pruning{Stage: failed.With(a.RunCommand(), last.Cause()), Stalled: true}
	case a.Live.Emptied() && !a.Live.Automated().AllowEmpty:
		return Pruning{Stage: wouldEmpty.With(), Stalled: true}
	case block.IsSetAside():
		return Pruning{Stage: awaitsResume.With(leftovers[0].String())}
	case block.Blocks():
		return Pruning{Stage: guarded.With(leftovers[0].String()), Cause: block, Wake: block.Until}
	}
	return judgeLeftovers(a, leftovers, watched)
}

func judgeLeftovers(a *model.App, leftovers []argoapi.ResourceRef, watched *watchedApps) Pruning {
	var asked, free []argoapi.ResourceRef
	if last := a.Live.LastOperation(); last.Prune() {
		asked = last.Operation.Sync.Resources
	}
	isAsked := func(r argoapi.ResourceRef) bool { return slices.Contains(asked, r) }
	unasked := slices.DeleteFunc(slices.Clone(leftovers), isAsked)
	if len(unasked) == 0 {
		return Pruning{Stage: awaitsRemoval.With(leftovers[0].String())}
	}
	owner := ownerOf(a, watched)
	judged := Pruning{Target: a.Compared(), Uncompared: owner.uncompared}
	if attempt := a.Record.Attempt; attempt.At(record.Starting) {
		judged.Target = attempt.Target
	}
	for _, leftover := range unasked {
		blocker := owner.blockerOf(leftover)
		judged.Wake = model.Earliest(judged.Wake, blocker.Until)
		judged.AwaitsOutsider = judged.AwaitsOutsider || blocker.isOutsider
		if claim := (record.Claim{By: blocker.newOwner, Leftover: leftover}); claim.By != "" && !slices.Contains(a.Record.Claims, claim) {
			judged.NewClaims = append(judged.NewClaims, claim)
		}
		if blocker.asks != nil {
			judged.Deletions = append(judged.Deletions, blocker.asks)
		}
		switch needsPerson := blocker.remedy != ""; {
		case !blocker.Blocks():
			free = append(free, leftover)
		case !judged.IsOwed() || needsPerson && !judged.Stalled:
			judged.Stage, judged.Cause = kept.With(leftover.String()), blocker.Block
			judged.Stalled, judged.Remedy = needsPerson, blocker.remedy
		}
	}
	if free != nil {
		// Each operation repeats the one before, whose record it replaces.
		stillThere := slices.DeleteFunc(a.Live.Leftovers(), func(r argoapi.ResourceRef) bool { return !isAsked(r) })
		judged.Next = slices.Concat(stillThere, free)
		judged.Stage = cmp.Or(judged.Stage, aboutToBegin.With(free[0].String()))
	}
	return judged
}
