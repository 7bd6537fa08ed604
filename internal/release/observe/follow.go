package observe

import (
	"slices"

	"github.com/syncdag/syncdag/internal/release/model"
)

func noteOwedHooks(w *model.World) {
	for _, a := range w.Apps {
		a.HooksFor = 0
	}
	for _, a := range w.Apps {
		for _, dependency := range a.AwaitedHooks() {
			dependency.HooksFor = max(dependency.HooksFor, a.Record.Attempt.Release)
		}
	}
}

// noteWhatFollows carries down the order what each app means for those after it.
func noteWhatFollows(w *model.World) {
	leading, keepsFromLater := map[string]bool{}, map[*model.App]bool{}
	for _, a := range w.Sorted {
		behindGate := slices.ContainsFunc(a.Before, func(before *model.App) bool { return keepsFromLater[before] })
		keepsFromLater[a], a.Discredited = behindGate, slices.ContainsFunc(a.Before, discredits)
		record := a.Record
		if record == nil && a.Ring != nil {
			keepsFromLater[a] = noteRingJoin(a, behindGate)
		}
		if record == nil {
			continue
		}
		if i := slices.IndexFunc(a.Node.Needs, func(id string) bool { return leading[id] }); i >= 0 && a.Resyncs() {
			a.Follows = a.Node.Needs[i]
		}
		if dependency := a.ResyncFrom(); dependency != nil {
			record.Passed = record.Passed.Below(dependency.Record.Deployed)
		} else if a.Follows == "" && record.Attempt == nil && a.HasChange() && (isUnchanged(a) || hasPassedCompared(a)) {
			noteReleased(a, a.Compared())
		}
		if record.Dropped != nil && !record.PruneOwed && !a.Busy() && a.Informed(w.Newest()) {
			record.Dropped = nil
		}
		dropVoidOffers(a)
		forgetEarlierSpecs(a)
		leading[a.ID] = leads(a)
		haltedByPerson := record.Failure != nil && record.Failure.Final || a.Suspended() || record.OffTarget && !record.Foreign.Forward
		record.Gated = behindGate || len(a.Node.Policy.Before) > 0 || haltedByPerson
		keepsFromLater[a] = record.Gated || len(a.Node.Policy.After) > 0
	}
}

func discredits(a *model.App) bool {
	return a.Discredited || a.Record != nil && !a.OrdersNothing() && (a.Record.Failure != nil || a.Record.RolledBack)
}

// leads reports an app with a sync to come that its dependents must follow.
func leads(a *model.App) bool {
	record, attempt := a.Record, a.Record.Attempt
	switch {
	case a.Suspended() || a.StaysFailed():
		return false
	case a.Follows != "" || record.OffTarget && record.Foreign.Full:
		return true
	case attempt == nil || a.SyncedByOthers():
		return a.Pending() != "" && a.SyncReason(a.Compared()) != "" && !a.DiffersAsEver() && !a.OwesOnlyHooks()
	}
	aboutToCount := attempt.Action == model.Sync && attempt.Stage <= model.Syncing && !attempt.InVain
	return aboutToCount || record.DiffersFrom > attempt.Release || a.ResyncFrom() != nil
}
