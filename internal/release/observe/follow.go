package observe

import (
	"slices"

	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/gates"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/revisions"
	"github.com/syncdag/syncdag/internal/release/rings"
)

func noteOwedHooks(w *model.World) {
	for _, a := range w.Apps {
		a.HooksFor = 0
	}
	for _, a := range w.Apps {
		for _, dependency := range a.AwaitedHooks() {
			dependency.HooksFor = max(dependency.HooksFor, a.Record.Attempt.Release, dependency.Record.Deployed)
		}
	}
}

// noteWhatFollows carries down the order what each app means for those after it.
func noteWhatFollows(w *model.World) {
	leading, keepsFromLater := map[string]bool{}, map[*model.App]bool{}
	for _, a := range w.Sorted {
		behindGate := slices.ContainsFunc(a.Before, func(before *model.App) bool { return keepsFromLater[before] })
		keepsFromLater[a], a.UpstreamFailed = behindGate, slices.ContainsFunc(a.Before, failsDownstream)
		rec := a.Record
		if rec == nil && a.Ring != nil {
			keepsFromLater[a] = rings.CarryThroughJoin(a, behindGate)
		}
		if rec == nil {
			continue
		}
		if i := slices.IndexFunc(a.Node.Needs, func(id string) bool { return leading[id] }); i >= 0 && a.Resyncs() {
			a.Follows = a.Node.Needs[i]
		}
		if dependency := a.ResyncFrom(); dependency != nil {
			rec.TakeBackFrom(dependency.Record.Deployed)
		} else if a.Follows == "" && rec.Attempt == nil && a.HasChange() && (isUnchanged(a) || hasPassedCompared(a)) {
			attempts.Release(a, a.Compared())
		}
		if rec.Dropped != nil && isThroughNewOrder(a) {
			rec.ForgetOldOrder(func(id string) bool { return w.Snapshot.Apps[id] == nil })
		}
		gates.DropVoidOffers(a)
		revisions.ForgetEarlierSpecs(a)
		leading[a.ID] = leads(a)
		haltedByPerson := a.Suspended() || rec.OutOfBand && !rec.OutOfBandSync.Forward
		a.KeptFromCommits = behindGate || len(a.Node.Policy.Before) > 0 || haltedByPerson || a.Barriers != nil
		rec.ShowGated(a.KeptFromCommits || rec.Failure != nil && rec.Failure.Final)
		keepsFromLater[a] = rec.Gated || len(a.Node.Policy.After) > 0
	}
}

// isThroughNewOrder needs a refresh from after the edit, which may have come ahead of its commit.
func isThroughNewOrder(a *model.App) bool {
	return !a.Record.PruneOwed && !a.Busy() && a.WasComparedWith(a.World.Newest()) && a.RefreshedSince(a.Notes.ReorderedAt)
}

func failsDownstream(a *model.App) bool {
	return a.UpstreamFailed || a.Record != nil && !a.OrdersNothing() && (a.Record.Failure != nil || a.Record.RolledBack)
}

// leads reports an app with a sync to come that its dependents must follow.
func leads(a *model.App) bool {
	rec, attempt := a.Record, a.Record.Attempt
	switch {
	case a.Suspended() || a.StaysFailed():
		return false
	case a.Follows != "" || rec.OutOfBand && rec.OutOfBandSync.Full:
		return true
	case attempt == nil || a.SyncedByOthers():
		return a.HasWork() && a.NeedsSync(a.Compared()) && !a.DiffersAsEver() && !a.OwesOnlyHooks()
	}
	aboutToCount := attempt.Action == record.Sync && attempt.Stage <= record.Syncing && !attempt.NoOp
	return aboutToCount || rec.DiffersFrom > attempt.Release || a.ResyncFrom() != nil
}
