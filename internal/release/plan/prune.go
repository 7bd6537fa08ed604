package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// A release applies forwards and prunes backwards. An app is synced without pruning,
// and what is left over goes in operations of its own, once nothing keeps it.

// Pruning is where an app's deferred prune stands.
type Pruning struct {
	// Next are the leftovers for a new operation, which is pinned to Target.
	Next   []argoapi.ResourceRef
	Target record.Target
	// Uncompared are the apps to refresh first.
	Uncompared []*argoapi.Application
	// NewClaims are those that the record lacks.
	NewClaims []record.Claim
	// Message is empty where nothing is left to prune. Stalled means that only a person can change it.
	Message string
	Stalled bool
	Wake    time.Time
}

// Prunings judges each app that owes a prune and may make one.
func Prunings(w *model.World) map[*model.App]Pruning {
	prunings := map[*model.App]Pruning{}
	var watched *watchedApps
	for _, a := range w.Apps {
		if !a.Record.PruneOwed || !mayPrune(a) {
			continue
		}
		if watched == nil {
			watched = indexApps(w)
		}
		prunings[a] = judgePrune(a, watched)
	}
	return prunings
}

// DefersPrune says whether the sync of the app's attempt leaves its pruning for later.
func DefersPrune(a *model.App) bool {
	attempt, wanted := a.Record.Attempt, a.Node.Policy.DeferPrune
	switch {
	case !attempt.NonEmpty && !a.Live.Automated().AllowEmpty:
		return true
	case wanted != nil && !*wanted:
		return false
	}
	// A later commit hides what the target leaves over.
	return !attempt.Equal(a.Compared()) || a.Live.Leftovers() != nil
}

func isIdle(a *model.App) bool {
	last := a.Live.LastOperation()
	return !last.InFlight() || last.Prune()
}

// atRest reports an app that has been released with all that Argo CD knows of, and has nothing under way but a prune.
func atRest(a *model.App) bool { return a.AtRest() && !a.Busy() && isIdle(a) }

// mayPrune reports an app whose leftovers are those of a release that it has been synced to.
func mayPrune(a *model.App) bool {
	rec := a.Record
	if colliding, _ := a.Collides(); len(colliding) > 0 || atRest(a) {
		return isIdle(a)
	}
	isBeingChecked := rec.Attempt != nil && rec.Attempt.Stage >= record.Verifying
	hasFailedSince := rec.Attempt == nil && rec.Failure != nil && !rec.Failure.Final
	hasCompared := !rec.SyncOwed && !rec.RolledBack && rec.Applied.Equal(a.Compared())
	return (isBeingChecked || hasFailedSince) && hasCompared && isIdle(a)
}

// unpruned are the app's leftovers, but for those that Prune=false is known to keep.
func unpruned(a *model.App) []argoapi.ResourceRef {
	return slices.DeleteFunc(a.Live.Leftovers(), a.Live.LastOperation().Spared)
}

func judgePrune(a *model.App, watched *watchedApps) Pruning {
	last, leftovers := a.Live.LastOperation(), unpruned(a)
	switch obstacle := obstacleTo(a, intent{prunes: true, asked: a.Record.PruneAsked}, counts{}); {
	case len(leftovers) == 0 || !a.Prunes() || a.SyncedByOthers():
		return Pruning{}
	case last.InFlight():
		return Pruning{Message: "is pruning: " + last.Cause()}
	case last.Prune() && last.Failed():
		return Pruning{Message: fmt.Sprintf("failed to prune; `%s` tries again: %s", a.RunCommand(), last.Cause()), Stalled: true}
	case a.Live.Emptied() && !a.Live.Automated().AllowEmpty:
		return Pruning{Message: "has no resources, so pruning would delete all of it; set automated.allowEmpty if that is meant", Stalled: true}
	case obstacle.State == v1alpha1.StateSuspended || obstacle.State == v1alpha1.StateDue:
		return Pruning{Message: fmt.Sprintf("prunes %s once it is resumed", leftovers[0])}
	case obstacle.Why != "":
		return Pruning{Message: fmt.Sprintf("has yet to prune %s, and %s", leftovers[0], obstacle.Why), Wake: obstacle.Until}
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
		return Pruning{Message: fmt.Sprintf("waits for %s to be deleted", leftovers[0])}
	}
	site := newSite(a, watched)
	judged := Pruning{Target: a.Compared(), Uncompared: site.uncompared}
	if attempt := a.Record.Attempt; attempt.At(record.Starting) {
		judged.Target = attempt.Target
	}
	for _, leftover := range unasked {
		keeper := site.keeperOf(leftover)
		judged.Wake = model.Earliest(judged.Wake, keeper.until)
		if claim := (record.Claim{By: keeper.taker, Leftover: leftover}); claim.By != "" && !slices.Contains(a.Record.Claims, claim) {
			judged.NewClaims = append(judged.NewClaims, claim)
		}
		switch {
		case keeper.why == "":
			free = append(free, leftover)
		case judged.Message == "" || keeper.needsPerson && !judged.Stalled:
			judged.Message, judged.Stalled = fmt.Sprintf("keeps %s %s", leftover, keeper.why), keeper.needsPerson
		}
	}
	if free != nil {
		// Each operation repeats the one before, whose record it replaces.
		stillThere := slices.DeleteFunc(a.Live.Leftovers(), func(r argoapi.ResourceRef) bool { return !isAsked(r) })
		judged.Next, judged.Message = slices.Concat(stillThere, free), cmp.Or(judged.Message, "is about to prune "+free[0].String())
	}
	return judged
}
