package model

import (
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/record"
)

// IsUndoing reports a rollback that has yet to end.
func (a *App) IsUndoing() bool {
	return a.Record != nil && a.Record.Rollback == v1alpha1.RollbackRunning
}

// HasJustBeenRolledBack reports one that has succeeded in this round.
func (a *App) HasJustBeenRolledBack() bool {
	return a.Stored.Rollback == v1alpha1.RollbackRunning && a.Record.Rollback == v1alpha1.RollbackSucceeded
}

// Past returns what the app has had, the oldest first. What it was released with is among that while something else is deployed.
func (a *App) Past() []record.Replaced { return a.Record.PastWith(a.Deployed(), a.Record.Deployed) }

// StatelessAt returns the sorted keys of those resources that hold no data, of an app that has just been released with a target.
// Its leftovers count, as no later release adds those. Argo CD lists only the newest commit's, so what an earlier one added is missing.
func (a *App) StatelessAt(target record.Target) (keys []string) {
	if !target.Equal(a.Compared()) {
		return a.Record.Stateless
	}
	for _, resource := range a.Live.Status.Resources {
		if !resource.Hook && !resource.MayHoldData() {
			keys = append(keys, resource.Key())
		}
	}
	slices.Sort(keys)
	return keys
}

// Deployed is what the app was last synced to, as far as that is known.
func (a *App) Deployed() record.Target {
	rec := a.Record
	switch inRelease := a.TargetAt(rec.Deployed); {
	case !rec.Unverified:
		return a.Record.Released()
	case rec.Applied.Known():
		return rec.Applied
	case inRelease.Known():
		return inRelease
	}
	return record.Target{Revisions: a.Revisions, Spec: a.Spec}
}

// WasCorrected reports that git has moved past what was rolled back: by a revert, or to another spec or chart version. Any other commit may be a README.
func (a *App) WasCorrected() bool {
	undo, compared := a.Record.Undo, a.Compared()
	if !undo.UndoesRelease() || !a.Record.RolledBack || a.IsUndoing() || !compared.Known() || compared.Equal(undo.Bad) {
		return false
	}
	hasNewSpec := undo.Waiting.Known() && a.hasOtherSpecOrChart(undo.Bad) && a.hasOtherSpecOrChart(undo.Waiting)
	if hasNewSpec && !undo.Moved {
		return true
	}
	return undo.Applied && !undo.Invisible && a.ShowsAsReverted()
}

// hasOtherSpecOrChart compares a target with what Argo CD last compared.
func (a *App) hasOtherSpecOrChart(target record.Target) bool {
	compared := a.Compared()
	for i, source := range a.Sources {
		if source.Chart != "" && i < min(len(compared.Revisions), len(target.Revisions)) && compared.Revisions[i] != target.Revisions[i] {
			return true
		}
	}
	return compared.Spec != target.Spec
}

// ShowsAsReverted reports that git differs from the rolled-back app only in what the rollback has left in place, and in what always differs.
func (a *App) ShowsAsReverted() bool {
	undo := a.Record.Undo
	if a.Live.Differs(false) && !a.ShowsLastingDifference() || slices.ContainsFunc(undo.Shared, a.Live.Wants) {
		return false
	}
	isShared := func(leftover argoapi.ResourceRef) bool { return slices.Contains(undo.Shared, leftover) }
	return record.LeftoversHash(slices.DeleteFunc(a.Live.Leftovers(), isShared)) == undo.Kept
}

// ShowsLastingDifference reports that just those resources differ which its last sync left so.
func (a *App) ShowsLastingDifference() bool {
	return a.Record.LastingDifference != "" && a.Record.LastingDifference == a.Live.Difference(false)
}
