package model

import (
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/record"
)

// IsUndoing reports a rollback that has yet to end.
func (a *App) IsUndoing() bool {
	return a.Record != nil && a.Record.Rollback == v1alpha1.RollbackRunning
}

// Past returns what the app has had, the oldest first. What it was released with is among that while something else is deployed.
func (a *App) Past() []record.Replaced {
	rec := a.Record
	isReplaced := rec.Unverified && !rec.RolledBack && rec.Spec != "" && a.Record.Released().Known() && !a.Deployed().Equal(a.Record.Released())
	if !isReplaced {
		return rec.Past
	}
	return append(slices.Clone(rec.Past), record.Replaced{Until: rec.Deployed, Target: a.Record.Released(), First: rec.First})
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
	if undo == nil || !a.Record.RolledBack || a.IsUndoing() || !compared.Known() || compared.Equal(undo.Bad) {
		return false
	}
	if a.hasOtherSpecOrChart(undo.Bad) && a.hasOtherSpecOrChart(undo.Waiting) {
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

// ShowsAsReverted reports that git differs from the rolled-back app only in what the rollback has left in place.
func (a *App) ShowsAsReverted() bool {
	return !a.Live.Differs(false) && record.LeftoversHash(a.Live.Leftovers()) == a.Record.Undo.Kept
}
