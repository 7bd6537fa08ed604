package rollback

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
	isNew := rec.Unverified && rec.Deployed > to && !a.Record.Released().Known() || rec.KnownFrom > to && !a.Live.NeverSynced()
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
